# Finding the table in a file, and telling its rows from what surrounds them.
- {name: commas in a one-column file, schema: &name "schema: {name: {type: string}}", text: "name\nAnn, Jr\na;b|c\td\n", data: {name: ["Ann, Jr", "a;b|c\td"]}, changes: {"(table):Read": one value a line}}
- {name: a comma in the only header, schema: "schema: {'Name, full': {type: string}}", text: "Name, full\nAnn\n", data: {"Name, full": [Ann]}}
- {name: a late decimal comma in a one-column file, schema: "schema: {x: {type: float}}", text: [["x\n", 1], ["12\n", 30000], ["2,5\n", 1]], cells: [[-1, x, 2.5]]}
- {name: quotes prove a delimiter in a one-column file, schema: *name, text: "name\n\"Ann, Jr\"\nBo,7\n", errors: {"(table):Row Shape": [3]}}
- {name: trailing separators in a one-column file, schema: *name, text: "name\nAnn,\nBo,\n", data: {name: [Ann, Bo]}}
- {name: one column without a header, schema: "{read: {header_row: 0}, schema: {x: {type: float}}}", text: "1,5\n2,5\n", data: {x: [1.5, 2.5]}}
- {name: doubled line ends count as a spreadsheet shows them, schema: &plain "schema: {id: {type: integer}, name: {type: string}}", text: "id,name\r\r\n1,Ann\r\r\nx,Bo\r\r\n", errors: {"id:Cast": [5]}, rows: 2}
- {name: doubled line ends add no missing values, schema: "schema: {id: {type: integer, nullable: false}}", text: "id\r\r\n1\r\r\n\r\r\n2\r\r\n", errors: {"id:Missing Values": [5]}, data: {id: [1, null, 2]}}
- {name: doubled line ends make no note of a sparse row, schema: &sales "schema: {shop: {type: string}, n: {type: integer}, eur: {type: float}}", text: "shop,n,eur\r\r\nNorth,1,2.5\r\r\nSouth,,\r\r\n", rows: 2}
- {name: the DOS end-of-file mark, schema: *plain, text: "id,name\r\n1,Ann\r\n\x1a", rows: 1}
- {name: rows of wide spaces are blank, schema: *plain, text: "id,name\n1,Ann\n\u3000, \n\u2003,\n2,Bo\n", data: {id: [1, 2]}}
- {name: spaces separate cells when the names say so, schema: *plain, text: "id name\n1 Ann\n", data: {name: [Ann]}}
- {name: colons separate cells when the names say so, schema: *plain, text: "id:name\n1:Ann Bo\n", data: {name: [Ann Bo]}}
- {name: a header of two words is not split, schema: *name, text: "full name\nAnn Bo\n", errors: {"name:Existence": null}}
- {name: a space before a quoted cell, schema: *plain, text: "id, name\n1, \"Ann, Jr\"\n", data: {name: ["Ann, Jr"]}}
- {name: a cell that only starts with a quoted part, schema: *plain, text: "id,name\n1,\"Sea Star\" II\n2,\"say \"hi\" ok\"\n", data: {name: ['"Sea Star" II', '"say "hi" ok"']}}
- {name: swallowed rows with a blank one among them, schema: *plain, text: "id,name\n1,\"Ann\n2,Bo\n\n3,Cy\"\n", rows: 1, warnings: ["(table):Layout"]}
- {name: swallowed rows with CR line ends, schema: *plain, text: "id,name\r1,\"Ann\r2,Bo\r3,Cy\"\r", rows: 1, warnings: ["(table):Layout"]}
- {name: an unclosed quote before a quoted cell, schema: *plain, text: "id,name\n1,\"Ann\n2,Bo\n3,\"Cy\"\n", raises: ReadError, mentions: [row 2, quote]}
- {name: a table below the searched rows, schema: *plain, text: [["\n", 150], ["id,name\n1,Ann\n", 1]], raises: ReadError, mentions: [read.header_row]}
- {name: a stated header row, schema: "{read: {header_row: 151}, schema: {id: {type: integer}}}", text: [["\n", 150], ["id,name\n1,Ann\n", 1]], data: {id: [1]}}
- {name: a stated header row that is empty, schema: "{read: {header_row: 9}, schema: {id: {}}}", text: "id\n1\n", raises: ReadError, mentions: [row 9]}
- {name: a stated delimiter, schema: "{read: {delimiter: '!'}, schema: {id: {type: integer}}}", text: "id!name\n1!a,b\n", data: {name: ["a,b"]}}
- {name: stated footer rows are shown, schema: "{read: {footer_rows: 2}, schema: {id: {type: integer}}}", text: "id,v\n1,a\n\nall,b\n\nend\n\n", data: {id: [1]}, changes: {"(table):Read": 2 footer rows left out}}
- {name: no footer rows keeps a total, schema: "{read: {footer_rows: 0}, schema: {shop: {}}}", text: "shop,n,eur\nNorth,1,2\nTotal,1,2\n", rows: 2}
- {name: a total and notes, schema: *sales, text: "shop,n,eur\nNorth,1,2.5\nGrand total,\"1,000\",EUR 6\nSource: till\n\nPrinted on Monday\n", rows: 1, warnings: ["(table):Layout"], says: {"(table):Layout": "row 3, 4, 6"}}
- {name: a Total with a date is data, schema: "schema: {shop: {}}", text: "shop,day,eur\nNorth,2024-01-30,2.5\nTotal,2024-01-31,6\n", rows: 2}
- {name: no header and trailing separators, schema: &bare "{read: {header_row: 0}, schema: {id: {type: integer}, name: {type: string}}}", text: "1,Ann,\n2,Bo,\n3,Cy\n", data: {name: [Ann, Bo, Cy]}}
- {name: no header and mostly short rows, schema: *bare, text: "1\n2,Bo\n3\n", errors: {"(table):Row Shape": [1, 3]}}
- {name: no header and an empty first column, schema: *bare, text: ",Ann\n,Bo\n", data: {id: [null, null], name: [Ann, Bo]}}
- {name: no header and an offset table, schema: *bare, sheets: {S: [[], [null, 1, Ann], [null, 2, Bo]]}, data: {id: [1, 2], name: [Ann, Bo]}, columns: [id, name]}
- {name: an unnamed column with values is kept, schema: *plain, text: ",id,,name\n0,1,,Ann\n", columns: [id, name, column A]}
- {name: a cell past the header of a sheet, schema: *plain, sheets: {S: [[id, name], [1, Ann, null, call back], [2, Bo]]}, errors: {"(table):Row Shape": [2]}, examples: {"(table):Row Shape": "past the last header: call back"}}
- {name: a stated sheet, schema: "{read: {sheet: Feb}, schema: {id: {type: integer}}}", sheets: {Jan: [[id], [1]], Feb: [[id], [2]]}, data: {id: [2]}}
- {name: a stated sheet that is not there, schema: "{read: {sheet: Febr}, schema: {id: {}}}", sheets: {Jan: [[id], [1]], Feb: [[id], [2]]}, raises: ReadError, mentions: ["'Feb'"]}
- {name: headers in angle brackets are no markup, schema: "schema: {<DATE>: {type: date}}", text: "<TICKER>,<DATE>\nAB,20240131\n", data: {<DATE>: [2024-01-31]}}
- {name: invisible characters and Unicode form in headers, schema: "schema: {café: {}, id: {}}", text: "Cafe\u0301\u200b,ＩＤ\na,b\n", data: {café: [a], id: [b]}}
- {name: two spellings of one header tie, schema: "schema: {user_id: {}}", text: "User ID,user-id\n1,2\n", errors: {"user_id:Header": null}}

# The shapes of published files.
- name: a spending report with a title, pound signs and Windows-1252
  schema: "{read: {encoding: cp1252}, schema: {date_paid: {type: date}, number: {type: string}, Amount (£): {type: float}}}"
  text: "Spend over £25,000 – March,,,\r\n,,,\r\nDate Paid,Supplier,Number,Amount (£)\r\n02/03/2011,Café at St Mary’s,0010,\"£27,062.40\"\r\n31/03/2011,Ann’s Taxis,0011,£512.20\r\n,,,\r\n"
  encoding: cp1252
  data: {date_paid: [2011-03-02, 2011-03-31], number: ["0010", "0011"], Amount (£): [27062.4, 512.2]}
  changes: {"(table):Read": cp1252}
- name: a bank statement with apostrophes and dotted dates
  schema: "schema: {solde: {type: decimal}, date_de_valeur: {type: date}}"
  text: "Date de valeur;Libellé;Solde;\n01.03.2019;Loyer;11'373.94;\n02.03.2019;Café;-4.50;\n"
  data: {solde: ["11373.94", "-4.50"], date_de_valeur: [2019-03-01, 2019-03-02]}
- name: measurements with a preamble, CR line ends and stars for gaps
  schema: "schema: {year: {type: integer}, D-N: {type: integer}}"
  text: "Index in 0.01 degrees\rsources: stations, ships\r\rYear,Jan,D-N\r1880,-43,***\r1881,-9,-14\r"
  errors: {"D-N:Cast": [5]}
  data: {year: [1880, 1881]}
- name: statistics with years for headers and a point for no value
  schema: "{read: {footer_rows: 2, decimal_mark: ','}, schema: {1985: {type: integer, missing: [.]}}}"
  text: "Ärzte nach Gebiet\n;1985;2010\nNord;1.204;65\nSüd;.;70\n_____\nStand: März; vorläufig\n"
  data: {"1985": [1204, null]}
  columns: ["1985", column A, "2010"]
- name: house prices under the smallest schema
  schema: |
    schema:
      u_id: {type: integer, aliases: [id, user_id], range: [1, 200]}
      mssubclass: {type: integer, allowed_value: [60, 20, 70, 80]}
      mszoning: {type: string, regex: "^[A-Z]+$"}
      lotfrontage: {type: float}
      street: {type: string, optional: true}
      lotshape: {type: string, not_allowed_value: [IR3]}
  text: "Id,MSSubClass,MSZoning,LotFrontage,LotShape\n1,60,RL,65,Reg\n200,50,C (all),NA,IR1\n201,20,NA,80,IR3\n"
  errors: {"u_id:Range": [4], "mssubclass:Allowed Values": [3], "mszoning:Regex": [3], "lotshape:Forbidden Values": [4]}
  valid_data: {u_id: [1]}
