# How the engine feeds table rules: absent columns, keys with missing parts, sums and referenced tables.
- name: an absent column is empty to a rule, and in the outputs
  schema: |
    schema: {peril: {type: string, optional: true, nullable: false}, excess: {type: integer}}
    rules: [{name: needs peril, when: excess > 0, check: peril IS NOT NULL}]
  text: "note,excess\na,0\nb,500\n"
  errors: {"needs peril:Rule": [3]}
  columns: [peril, excess, note]
  data: {peril: [null, null]}
  changes: {"peril:Absent": 2}
- name: an absent column has its default
  schema: |
    schema: {net: {type: decimal}, tax: {type: decimal, optional: true, default: 0.25, range: [1, 2]}}
    rules: [{name: cap, check: net + tax <= 10}, {name: total, column: tax, sum: [0.5, 0.5]}]
  text: "net\n9.75\n9.8\n"
  errors: {"cap:Rule": [3]}
  valid_data: {tax: ["0.25"]}
- name: rules all of whose columns are absent
  schema: |
    schema: {a: {}, b: {type: date, optional: true}, c: {type: integer, optional: true, default: 1}}
    rules:
      - {name: filled, check: b IS NOT NULL}
      - {name: key, unique: [b, c]}
      - {name: no key, unique: [b]}
      - {name: known, references: {columns: c, table: t, key: id}}
      - {name: mean, column: c, mean: [2, 3]}
  text: "a\nx\ny\n"
  tables: {t: {id: [2]}}
  errors: {"filled:Rule": [2, 3], "key:Unique": [2, 3], "known:Reference": [2, 3], "mean:Aggregate": null}
  rejected_data: {a: [x, y]}
- name: a required column that is missing is in the outputs, without its default
  schema: "{schema: {a: {type: integer, default: 1}, b: {}}, rules: [{name: r, check: a > 0}]}"
  text: "b\nx\n"
  errors: {"a:Existence": null}
  warnings: ["r:Rule"]
  columns: [a, b]
  data: {a: [null]}
- name: missing parts of a key are equal, and a failed cast is not one
  schema: |
    schema: {land: {type: string}, zone: {type: integer}, n: {}}
    rules:
      - {name: key, unique: [land, zone]}
      - {name: whole key, unique: [land, zone], when: zone IS NOT NULL}
  text: "land,zone,n\nPeru,,1\nPeru,,2\nPeru,x,3\n,,4\n,,5\nChad,,6\nChad,y,7\n"
  errors: {"key:Unique": [2, 3], "zone:Cast": [4, 8]}
- name: a key among the chosen rows shows only its own cells
  schema: "{schema: {id: {type: integer}, live: {type: boolean}}, rules: [{name: key, unique: [id], when: live}]}"
  text: "id,live\n1,no\n1,yes\n2,yes\n02,yes\n"
  errors: {"key:Unique": [4, 5]}
  examples: {"key:Unique": "2, 02"}
- name: columns named like patterns in a key and a reference
  schema: |
    schema: {"*": {type: integer}, "^a$": {type: integer}}
    rules: [{name: key, unique: ["*", "^a$"]}, {name: r, references: {columns: "*", key: "^a$"}}]
  text: "*,^a$\n1,1\n1,1\n2,1\n"
  errors: {"key:Unique": [2, 3], "r:Reference": [4]}
- {name: small floats count beside large ones, schema: "{schema: {a: {type: float}}, rules: [{name: s, column: a, sum: [1e12, 1e12]}]}", text: "a\n1e12\n0.01\n", errors: {"s:Aggregate": null}}
- {name: floats that balance as written, schema: "{schema: {a: {type: float}}, rules: [{column: a, sum: [0, 0]}]}", text: [["a\n", 1], ["0.1\n0.2\n-0.3\n", 1000]]}
- name: a sum of decimals past 38 digits does not wrap around
  schema: "{schema: {a: {type: decimal}}, rules: [{name: s, column: a, sum: [null, 0]}]}"
  text: [["a\n", 1], ["99999999999999999999999999999999999999\n", 2]]
  errors: {"s:Aggregate": null}
  says: {"s:Aggregate": "199999999999999999999999999999999999998"}
- name: keys follow the value options and clean-ups, but not the layout options
  schema: |
    read: {day_first: true, header_row: 2, missing: ['?']}
    schema: {d: {type: date}, land: {case: upper, map: {PRC: CHINA}}, x: {type: float, decimal_mark: ','}}
    rules: [{name: known, references: {columns: [d, land, x], table: t, key: [d, land, x]}}]
  text: "Title\nd;land;x\n03/04/2024;China;1299\n2024-03-04;China;1299\n"
  tables: {t: {d: [03/04/2024, '?'], land: [prc, Peru], x: ["1.299", "2"]}}
  errors: {"known:Reference": [4]}
- name: keys may be written plainly where the column has a format
  schema: |
    schema: {d: {type: date, date_format: '%d/%m/%Y'}}
    rules: [{references: {columns: d, table: t, key: d}}]
  text: "d\n03/04/2024\n"
  tables: {t: {d: ["2024-04-03"]}}
- name: a default makes no key out of an empty cell
  schema: "{schema: {b: {type: integer, default: 0}}, rules: [{name: r, references: {columns: b, table: t, key: id}}]}"
  text: "b\n0\n"
  tables: {t: {id: ["1", null]}}
  errors: {"r:Reference": [2]}
