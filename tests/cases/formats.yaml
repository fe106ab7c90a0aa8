# Workbooks and JSON. LibreOffice saved the files in files/. Each has a hidden first sheet that also fits.
- &members
  name: xls
  file: members.xls
  schema: |
    schema:
      id: {type: integer}
      name: {type: string}
      joined: {type: date}
      seen: {type: datetime}
      opens: {type: time}
      share: {type: float}
      active: {type: boolean}
      ratio: {type: float}
  errors: {"ratio:Cast": [5, 6]}
  examples: {"ratio:Cast": "#DIV/0!, #N/A"}
  data:
    id: [1, 2, 3]
    name: [Zoë, "Bo  Jr\nII", "007"]
    joined: [2024-03-04, 1999-12-31, 2024-02-29]
    seen: [2024-03-04 13:30:05, 1999-12-31 00:00:00, 2024-02-29 23:59:59]
    opens: ["09:15:00", "23:59:59", "00:00:00"]
    share: [0.79, 1.234, 0.3]
    active: [true, false, true]
    ratio: [0.25, null, null]
- {<<: *members, name: ods, file: members.ods}
- {<<: *members, name: xlsm, file: members.xlsm}
- {name: a hidden sheet on request, file: members.ods, schema: "{read: {sheet: Old}, schema: {id: {type: integer}}}", data: {id: [9]}}
- {name: error cells that only LibreOffice has, file: errors.ods, schema: "schema: {id: {}, name: {type: string}}", errors: {"name:Cast": [4, 5]}}
- {name: an xls with a password, file: locked.xls, schema: "schema: {id: {}}", raises: ReadError, mentions: [password]}
- {name: an ods with a password, file: locked.ods, schema: "schema: {id: {}}", raises: ReadError, mentions: [password]}
- {name: an error cell named as missing, schema: "schema: {x: {type: float, missing: '#N/A'}}", sheets: {S: [[x], ["#N/A"], ["#REF!"], [1]]}, errors: {"x:Cast": [3]}, changes: {"x:Missing": 1}}
- {name: native cells are no evidence, schema: "schema: {d: {type: date}}", sheets: {S: [[d], [2024-12-25], [03/04/2024]]}, errors: {"d:Ambiguous": [3]}}
- {name: untyped workbook columns come as they are, schema: "schema: {n: {unique: true}}", sheets: {S: [[n, d, mixed], [1, 2024-01-05, true], [2, 2024-01-06, 1]]}, data: {n: [1, 2], d: [2024-01-05, 2024-01-06], mixed: ["TRUE", "1"]}}

- {name: JSON records, schema: &plain "schema: {id: {type: integer}, name: {type: string}}", text: '[{"id": 1e2, "name": 1.10}, {"id": true}, {"id": "7", "name": ""}]', errors: {"id:Cast": [2]}, data: {id: [100, null, 7], name: ["1.10", null, null]}}
- {name: JSON numbers ignore the decimal mark, schema: "schema: {x: {type: decimal, decimal_mark: ','}}", text: '[{"x": 1.234}, {"x": "1.234"}]', data: {x: ["1.234", "1234"]}}
- {name: the names find the records in a wrapper, schema: *plain, text: '{"count": 1, "links": [{"to": 2}], "page": {"members": [{"id": 1, "name": "Ann"}]}}', data: {name: [Ann]}}
- {name: one record with a list is no wrapper, schema: *plain, text: '{"id": 1, "name": "Ann", "items": [{"q": 1}, {"q": 2}]}', data: {id: [1], items: [[{q: 1}, {q: 2}]]}}
- {name: two lists that match, schema: *plain, text: '{"jan": [{"id": 1}], "feb": [{"id": "x"}]}', errors: {"(table):Layout": null, "name:Existence": null}}
- name: extra JSON values keep every digit and their kind
  schema: "schema: {id: {}}"
  text: '{"id": 1, "a": 0.1234567890123456789, "b": [0.1234567890123456789], "c": [1, true], "d": {"e": [1.5]}}'
  data: {id: [1], a: ["0.1234567890123456789"], b: ["[0.1234567890123456789]"], c: ["[1, true]"], d: [{e: [1.5]}]}
- {name: a nested number too long for Python, schema: "schema: {id: {}}", text: [['{"id": 1, "x": [1', 1], ["0", 5000], ["]}", 1]], rows: 1}
- {name: a nested column cannot have a type, schema: *plain, text: '[{"id": 1, "name": {"first": "Ann"}}]', errors: {"name:Type": null}}
- {name: a truncated JSON Lines file, schema: *plain, text: "{\"id\": 1}\n{\"id\": 2,", raises: ReadError, mentions: [truncated, line 2]}
- {name: a comment above JSON, schema: *plain, text: "// members\n[{\"id\": 1}]", raises: ReadError, mentions: [not valid JSON, line 1]}
- {name: a JSON key given twice, schema: *plain, text: '{"id": 1, "id": 2}', raises: ReadError, mentions: ["'id' twice"]}
- {name: JSON that holds no records, schema: *plain, text: "[[1, 2]]", raises: ReadError, mentions: [not a record]}
- {name: half a character in a JSON key, schema: *plain, text: '[{"id": 1, "\ud800": 2}]', raises: ReadError, mentions: [half a character]}

- name: a sheet that nearly matches is not passed over
  schema: &three "schema: {id: {type: integer}, name: {type: string}, note: {type: string, optional: true}}"
  sheets: {Data: [[id, name], [oops, Bo]], Example: [[id, name, note], [1, Ann, sample]]}
  errors: {"(table):Layout": null}
  says: {"(table):Layout": "Example, Data"}
- {name: a sheet with half of the columns is another table, schema: *plain, sheets: {Codes: [[id, town], [x, Ulm]], Members: [[id, name], [1, Ann]]}, data: {id: [1]}}
- {name: the schema settles the sheet, schema: "{read: {sheet: Feb}, schema: {id: {type: integer}}}", sheets: {Jan: [[id], [x]], Feb: [[id], [2]]}, data: {id: [2]}}
