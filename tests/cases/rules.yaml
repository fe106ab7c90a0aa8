# Every rule, how failures are graded, and rules over several columns.
- name: exclusive bounds fail the bound itself
  schema: "schema: {a: {type: float, greater_than: 0}, d: {type: date, less_than: 2024-01-01}}"
  text: "a,d\n0,2023-12-31\n0.1,2024-01-01\n,\n-1,\n"
  errors: {"a:Range": [2, 5], "d:Range": [3]}
- name: a range with an open end, on every ordered type
  schema: |
    schema:
      m: {type: decimal, range: [null, 1.005]}
      t: {type: datetime, range: ["2024-01-01T12:00:00+02:00", null]}
      h: {type: time, range: ["09:00", "5:00 PM"]}
  text: "m,t,h\n1.00,2024-01-01T10:00Z,09:00\n1.01,2024-01-01T09:59Z,17:01\n"
  errors: {"m:Range": [3], "t:Range": [3], "h:Range": [3]}
- name: a listed decimal is not rounded to the column's digits
  schema: "schema: {m: {type: decimal, allowed_value: [1.005, 2.50]}}"
  text: "m\n1.0\n2.5\n"
  errors: {"m:Allowed Values": [2]}
- name: lists of booleans and dates
  schema: "schema: {b: {type: boolean, allowed_value: yes}, d: {type: date, not_allowed_value: [1970-01-01]}}"
  text: "b,d\nTRUE,1 Jan 1970\nn,2024-01-01\n"
  errors: {"b:Allowed Values": [3], "d:Forbidden Values": [2]}
- name: a pattern sees the typed value as text
  schema: "schema: {n: {type: integer, regex: '^[0-9]{4}$'}}"
  text: "k,n\na,\"1,234\"\nb,0012\n"
  errors: {"n:Regex": [3]}
- name: length counts characters, and a forbidden pattern searches
  schema: "schema: {s: {type: string, length: [2, 3], not_regex: '[0-9]'}}"
  text: "s\nZoë\nx\na1\nfour\n"
  errors: {"s:Length": [3, 5], "s:Forbidden Pattern": [4]}
- name: formats
  schema: "schema: {e: {format: email}, u: {format: url}, i: {format: uuid}}"
  frame:
    e: ["o'neil+x@mail.example.org", zoë@example.com, no.dot@com, a..b@example.com, "a@example.com\n"]
    u: ["https://example.com/a?b=c", "ftp://[::1]:21", example.com, "https://", "https://a b.com"]
    i: [123e4567-e89b-12d3-a456-426614174000, 123E4567-E89B-12D3-A456-426614174000, "123", null, null]
  errors: {"e:Format": [3, 4, 5], "u:Format": [3, 4, 5], "i:Format": [3]}
- name: rules on a column without a type compare its text
  schema: "schema: {n: {allowed_value: [1, 2], nullable: false, unique: true}}"
  frame: {n: [1, 1, 3, null]}
  errors: {"n:Allowed Values": [3], "n:Missing Values": [4], "n:Unique": [1, 2]}
  data: {n: [1, 1, 3, null]}
- name: a warning rejects nothing, and carries its author's message
  schema: "schema: {n: {type: integer, range: {value: [0, 5], severity: warning, message: Ask the broker}}}"
  text: "n\n1\n9\n"
  warnings: ["n:Range"]
  says: {"n:Range": "1 row outside [0, 5]. Ask the broker"}
  rejected: 0
- name: a rule's own severity beats the column's, and a failed cast always rejects
  schema: "schema: {n: {type: integer, severity: warning, nullable: false, range: {value: [0, 5], severity: error}}}"
  text: "k,n\na,x\nb,\nc,9\n"
  errors: {"n:Range": [4]}
  warnings: ["n:Cast", "n:Missing Values"]
  rejected: 2
- name: within tolerance the run passes and the row is still rejected
  schema: &tolerant "schema: {n: {type: integer, range: [0, 5], tolerance: 25%}}"
  text: "n\n1\n1\n1\n9\n"
  warnings: ["n:Range"]
  rejected: 1
- {name: past a share, schema: *tolerant, text: "n\n1\n1\n9\n", errors: {"n:Range": [4]}}
- {name: past a count, schema: "schema: {n: {type: integer, tolerance: 1}}", text: "n\nx\ny\n", errors: {"n:Cast": 2}}
- {name: extra columns can be errors, schema: "{extra_columns: error, schema: {a: {}}}", text: "a,b\n1,2\n", errors: {"b:Extra Column": null}}
- {name: extra columns can warn, schema: "{extra_columns: warn, schema: {a: {}}}", text: "a,b\n1,2\n", warnings: ["b:Extra Column"], columns: [a, b]}
- {name: extra columns can be dropped, schema: "{extra_columns: drop, schema: {a: {}}}", text: "a,b\n1,2\n", columns: [a], changes: {"b:Extra": dropped}}
- name: conditions skip rows with a failed cast or a null result
  schema: |
    schema: {start: {type: date}, end: {type: date}, hull: {type: string}, hp: {type: integer}}
    rules:
      - {name: order, check: end > start}
      - {name: power, when: "hull = 'motor'", check: hp IS NOT NULL}
  text: "start,end,hull,hp\n2024-01-01,2024-02-01,motor,\n2024-03-01,2024-02-01,,\n2024-01-01,,motor,big\n"
  errors: {"order:Rule": [3], "power:Rule": [2], "hp:Cast": [4]}
  examples: {"order:Rule": "2024-02-01 | 2024-03-01"}
- name: a condition that cannot be calculated fails its row
  schema: "{schema: {a: {type: integer}}, rules: [{name: cube, check: a * a * a > 0}]}"
  text: "a\n9223372036854775807\n2\n"
  errors: {"cube:Rule": [2]}
  rejected: 1
- name: a condition sees values under their settled convention
  schema: "{schema: {x: {type: float}}, rules: [{name: large, check: x > 2}]}"
  text: [["k;x\n", 1], ["a;1.500\n", 9000], ["b;1,5\n", 1]]
  errors: {"large:Rule": [9002]}
- name: a key's `when` skips rows with a part missing
  schema: "{schema: {a: {type: string}, b: {type: string}}, rules: [{name: key, unique: [a, b], when: b IS NOT NULL}]}"
  text: "a,b\nx,yz\nxy,z\nx,yz\nq,\nq,\n"
  errors: {"key:Unique": [2, 4]}
- name: a reference's keys are parsed by the referring column's type
  schema: &references |
    schema: {broker: {type: integer}}
    rules: [{name: known, references: {columns: [broker], table: brokers, key: [id]}}]
  text: "k,broker\na,1\nb,9\nc,\n"
  tables: {brokers: {ID: ["01", "2"]}}
  errors: {"known:Reference": [3]}
- {name: a table that was not supplied, schema: *references, text: "broker\n1\n", errors: {"known:Reference": null}, rejected: 1}
- {name: a table without the key, schema: *references, text: "broker\n1\n", tables: {brokers: {nr: [1]}}, errors: {"known:Reference": null}, rejected: 1}
- {name: a key that cannot be read, schema: *references, text: "broker\n1\n", tables: {brokers: {id: ["1", x]}}, warnings: ["known:Reference"]}
- name: decimal keys match whatever their digits
  schema: "{schema: {m: {type: decimal}}, rules: [{name: r, references: {columns: m, table: t, key: m}}]}"
  text: "m\n1.5\n10\n2\n"
  tables: {t: {m: ["1.500", "10", "20"]}}
  errors: {"r:Reference": [4]}
- name: a reference to the same table can point forwards
  schema: "{schema: {id: {type: integer}, boss: {type: integer}}, rules: [{name: r, references: {columns: boss, key: id}}]}"
  text: "id,boss\n1,2\n2,\n3,7\n"
  errors: {"r:Reference": [4]}
- name: row count, sum and mean
  schema: |
    schema: {x: {type: float}}
    rules:
      - {rows: [3, null]}
      - {column: x, sum: [0.3, 0.3]}
      - {name: level, column: x, mean: [1, 5]}
  text: "x\n0.1\n0.2\n"
  errors: {"number of rows:Row Count": null, "level:Aggregate": null}
  says: {"level:Aggregate": "is 0.15, which is outside [1, 5]"}
  rejected: 0
- {name: a mean of nothing is no pass, schema: "{schema: {x: {type: float}}, rules: [{name: m, column: x, mean: [0, 1]}]}", text: "k,x\na,\n", errors: {"m:Aggregate": null}}
- {name: an empty table can be allowed, schema: "{schema: {a: {}}, rules: [{rows: [0, null]}]}", text: "a\n", rows: 0}
- {name: a maximum alone does not allow it, schema: "{schema: {a: {}}, rules: [{rows: [null, 5]}]}", text: "a\n", errors: {"(table):Row Count": null}}
- name: the odd one out of its group fails
  schema: "{schema: {zip: {}, town: {}}, rules: [{name: place, per: zip, same: [town]}]}"
  text: "zip,town\n1,Bend\n1,Bned\n1,Bend\n1,\n2,Gary\n2,Elko\n"
  errors: {"place:Consistency": [3, 6, 7]}
