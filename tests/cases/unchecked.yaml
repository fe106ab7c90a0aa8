# Every filled cell is checked or named. A file with two plausible readings fails.

# Above the header
- {name: an earlier header with fewer columns, schema: &stock "schema: {id: {type: integer}, name: {type: string}, qty: {type: integer}, note: {optional: true}}", text: [["id,name,qty\n", 1], ["1,Ann,x\n", 90], ["id,name,qty,note\n2,Bo,1,ok\n", 1]], errors: {"(table):Layout": null}, says: {"(table):Layout": 91 rows above the header in row 92}}
- {name: an earlier header with one row, schema: *stock, text: "id,name,qty\nx,Ann,y\n\nid,name,qty,note\n2,Bo,1,ok\n", errors: {"(table):Layout": null}}
- {name: an earlier header in a sheet, schema: *stock, sheets: {S: [[id, name, qty], [1, Ann, x], [id, name, qty, note], [2, Bo, 1, ok]]}, errors: {"(table):Layout": null}}
- {name: an earlier header with a typo, schema: &plain "schema: {id: {type: integer}, name: {type: string}}", text: "id,nme\n1,Ann\nx,Bo\nid,name\n2,Cy\n", errors: {"(table):Layout": null}}
- {name: one row of data above the header, schema: *plain, text: "1,Ann\nid,name\n2,Bo\n", errors: {"(table):Layout": null}}
- {name: a sorted file with its header last, schema: *stock, text: "1,Ann,5\n2,Bo,6\nid,name,qty\n", errors: {"(table):Layout": null, "(table):Row Count": null}}
- {name: rows of words above the header, schema: "schema: {a: {}, b: {}, c: {}}", text: "x,y,z\nu,v,w\na,b,c\nr,s,t\n", errors: {"(table):Layout": null}}
- {name: many pairs above a table of pairs, schema: &pairs "schema: {shop: {type: string}, n: {type: integer}}", text: [["North,1\n", 6], ["shop,n\nSouth,2\n", 1]], errors: {"(table):Layout": null}}
- {name: a value taken for the header, schema: "schema: {name: {type: string}}", text: "field,kind\nname,text\nage,number\n", errors: {"(table):Layout": null}}
- {name: a stated header row settles it, schema: "{read: {header_row: 2}, schema: {id: {type: integer}}}", text: "1,Ann\nid,name\n2,Bo\n", rows: 1, changes: {"(table):Skip": 2}}
- {name: titles and labelled values are shown, schema: *pairs, text: "Sales\nYear,2024\nPrinted:,2024-05-01\n\nshop,n\nSouth,2\n", changes: {"(table):Skip": '3 rows above the header: "Sales", "Year", "Printed:"'}}
- {name: captions over numbers are no data, schema: *stock, text: "Item,Item,Stock\nKey,Text,Count\nid,name,qty\n1,Ann,5\n", rows: 1, warnings: ["(table):Layout"]}
- {name: bad rows above the header, schema: *stock, text: "A1,Ann,-5 EUR\nA2,Bo,tbd\nid,name,qty\nB1,Cy,5\n", errors: {"(table):Layout": null, "id:Cast": [4]}}
- {name: a row with a gap above the header, schema: "schema: {a: {}, b: {}, c: {}}", text: "A0,,5000\na,b,c\nB1,Cy,5\n", errors: {"(table):Layout": null}}
- {name: one row of words above the header, schema: "schema: {a: {}, b: {}, c: {}}", text: "x,y,z\na,b,c\nr,s,t\n", rows: 1, warnings: ["(table):Layout"]}
- {name: rows with another delimiter are no notes, schema: *stock, text: "id,name,qty\n1,Ann,5\n2,Bo,6\n\n3;Cy;7\n", errors: {"(table):Row Shape": [5]}}
- {name: a sheet with every required column, schema: "schema: {a: {}, b: {optional: true}, c: {optional: true}}", sheets: {Jan: [[a, b, c], [1, 2, 3]], Feb: [[a], [1]]}, errors: {"(table):Layout": null}}
- {name: a sheet with only a header hides nothing, schema: *plain, sheets: {Blank: [[id, name]], Rows: [[id, name], [1, Ann]]}, rows: 1, changes: {"(table):Skip": "other sheets: Blank"}}
- {name: a header of two rows, schema: &sizes "schema: {id: {type: integer}, width: {type: integer}, height: {type: integer}}", text: "id,size,\n,width,height\n1,2,3\n", data: {id: [1], height: [3]}}
- {name: a header of two rows whose names join, schema: "schema: {id: {}, price_net: {type: float}, price_gross: {type: float}}", text: "id,Price,\n,net,gross\n1,2,3\n", data: {price_gross: [3.0]}}
- {name: a first row that holds a column's name is data, schema: "schema: {id: {}, kind: {}, note: {optional: true}}", text: "id,kind,other\na,b,note\n", rows: 1}

# Repeated headers
- {name: a repeated header, schema: &words "schema: {code: {type: string}, name: {type: string, aliases: [who]}}", text: "code,name\na,Ann\ncode,name\nb,Bo\n", data: {code: [a, b]}, warnings: ["(table):Layout"], says: {"(table):Layout": row 3}}
- {name: a repeated header in other spellings, schema: *words, text: "code,name\na,Ann\n\ufeff\"CODE\",\"Who\"\nb,Bo\n", data: {code: [a, b]}, warnings: ["(table):Layout"]}
- {name: a repeated header far down, schema: *words, text: [["code,name\n", 1], ["a,Ann\n", 9000], ["code,name\nb,Bo\n", 1]], rows: 9001, warnings: ["(table):Layout"]}
- {name: a repeated header in a sheet, schema: *words, sheets: {S: [[code, name], [a, Ann], [code, name], [b, Bo]]}, rows: 2, warnings: ["(table):Layout"]}
- {name: a header in another order, schema: *words, text: "code,name\na,Ann\nname,code\nBo,b\ncode,name\nc,Cy\n", errors: {"(table):Layout": null, "(table):Row Shape": [4]}, warnings: ["(table):Layout"], valid_data: {code: [a, c]}}
- {name: a late header with one more column, schema: *words, text: [["code,name\n", 1], ["a,Ann\n", 200], ["kind,code,name\nx,b,\n", 1]], errors: {"(table):Layout": null, "(table):Row Shape": [203]}}
- {name: one name among the values is no header, schema: *words, text: "code,name\ncode,Ann\nname,name\n", rows: 2}
- {name: a row of years under a header of years, schema: "schema: {2023: {}, 2024: {}}", text: "2023,2024\n1,2\n2023,2024\n", rows: 2}
- {name: every row on request, schema: "{read: {footer_rows: 0}, schema: {code: {}, name: {}}}", text: "code,name\ncode,name\n", rows: 1}

# Surplus cells and quotes
- {name: a comma shifts cells into an empty last column, schema: &money "schema: {id: {type: integer}, eur: {type: float}, off: {type: float}}", text: "id,eur,off\n1,900,\n2,1,250.00,\n3,40,5\n", errors: {"(table):Row Shape": [3]}, examples: {"(table):Row Shape": 4 cells under 3 headers}}
- {name: the same among trailing separators, schema: *money, text: "id,eur,off\n1,900,,\n2,1,250.00,,\n3,40,5,\n", errors: {"(table):Row Shape": [3]}}
- {name: half of the rows are not most, schema: *money, text: "id,eur,off\n1,900,\n2,1,250.00,\n", errors: {"(table):Row Shape": [3]}}
- {name: as many cells as the header row, schema: *money, text: "id,eur,off,\n1,900,5,\n2,3,4\n3,4,5\n,,,,,\n", rows: 3}
- {name: backslash escapes, schema: *plain, text: "\"id\",\"name\"\n\"0\",\"a\\\\b\"\n\"1\",\"12\\\", wide\"\n\"2\",\"two\n\\\"lines\\\"\"\n3,c:\\\\d\n", data: {name: ['a\b', '12", wide', "two\n\"lines\"", 'c:\\d']}, changes: {"(table):Format": backslash}}
- {name: a late backslash escape, schema: *plain, text: [["id,name\n", 1], ["1,a long plain name\n", 70000], ["2,\"a \\\"big\\\" one\"\n", 1]], cells: [[-1, name, 'a "big" one']]}
- {name: a path that ends in a backslash, schema: *plain, text: "name,id\n\"C:\\dir\\\",1\n\"\\\\host\",2\n", data: {name: ['C:\dir\', '\\host']}}
- {name: zero bytes as padding, schema: *plain, text: [["id,name\r\n1,Ann\r\n", 1], ["\0", 9000]], data: {name: [Ann]}}
- {name: zero bytes after UTF-16, schema: *plain, text: "id,name\r\n1,Ann\r\n\0\0", encoding: utf-16, data: {name: [Ann]}}
- {name: fixed width, schema: *plain, text: "id  name\n1   Ann\n22  Bo\n", raises: ReadError, mentions: [fixed width]}
- {name: fixed width with spaces in names, schema: "schema: {item no: {}, full name: {}}", text: "Item no   Full name\n1         Ann Lee\n", raises: ReadError, mentions: [fixed width]}
- {name: cells padded around commas, schema: *plain, text: "id  ,  name\n1   ,  Ann\n", data: {name: [Ann]}}
- {name: lines quoted whole, schema: *plain, text: "\"id,name\"\n\"1,\"\"Lee, Ann\"\"\"\n", raises: ReadError, mentions: [quotes]}

# Totals
- {name: a total with a longer label, schema: &sales "schema: {shop: {type: string}, n: {type: integer}, eur: {type: float}}", text: "shop,n,eur\nNorth,1,2.5\nSouth,2,3.5\nTotal for July,3,6\n", rows: 2, warnings: ["(table):Layout"]}
- {name: a total in German, schema: *sales, text: "shop;n;eur\nNord;1;1.000,50\nSüd;2;3,25\nGesamt:;3;1.003,75\n", rows: 2, warnings: ["(table):Layout"]}
- {name: a total with an average, schema: *sales, text: "shop,n,eur\nNorth,1,2\nSouth,2,4\nTotal July,3,3\n", rows: 2, warnings: ["(table):Layout"]}
- {name: a total of two columns, schema: *pairs, text: "shop,n\nNorth,1\nSouth,2\nSum,3\n", rows: 2, warnings: ["(table):Layout"]}
- {name: a total in a sheet, schema: *sales, sheets: {S: [[shop, n, eur], [North, 1, 0.1], [South, 2, 0.2], [Totaal, null, 0.3]]}, rows: 2, warnings: ["(table):Layout"]}
- {name: a total of many rows, schema: *sales, text: [["shop,n,eur\n", 1], ["North,1,0.1\n", 9000], ["Summe,9000,900\n", 1]], rows: 9000, warnings: ["(table):Layout"]}
- {name: sums without a label after a blank row, schema: *sales, text: "shop,n,eur\nNorth,1,2.5\nSouth,2,3.5\n\n,3,6\n", rows: 2, warnings: ["(table):Layout"]}
- {name: sums without a label or a blank row are data, schema: *sales, text: "shop,n,eur\nNorth,1,2.5\nSouth,2,3.5\n,3,6\n", rows: 3}
- {name: sums under another label are data, schema: *sales, text: "shop,n,eur\nNorth,1,2.5\nSouth,2,3.5\n\nSummit,3,6\n", rows: 3}
- {name: a label without sums is data, schema: *sales, text: "shop,n,eur\nNorth,1,2.5\nSouth,2,3.5\nTotal Media,4,9\n", rows: 3}

# Footers
- {name: a footer by its label, schema: &footer "{read: {footer_from: '^Ende$'}, schema: {shop: {type: string}, n: {type: integer}}}", text: "shop;n\nNord;1\n;Ende\nStand:;Mai\nSumme;1\n", data: {shop: [Nord]}, changes: {"(table):Skip": 5}}
- {name: a file without that footer, schema: *footer, text: "shop;n\nNord;1\nOst;kaputt\n", errors: {"n:Cast": [3]}}
- {name: the last match starts the footer, schema: *footer, text: "shop;n\nEnde;1\nOst;2\nEnde;3\n", data: {shop: [Ende, Ost]}}
- {name: data after the footer, schema: *footer, text: "shop;n\nNord;1\nEnde;1\nOst;kaputt\n", errors: {"(table):Layout": null, "n:Cast": [4]}, says: {"(table):Layout": row 4}}
- {name: a long table after the footer, schema: *footer, text: [["shop;n\nEnde;1\n", 1], ["Ost;\n", 3000]], errors: {"(table):Layout": null}, rows: 3001}
- {name: a footer in a sheet, schema: *footer, sheets: {S: [[shop, n], [Nord, 1], [Ende]]}, rows: 1}
- {name: counted footer rows are shown, schema: "{read: {footer_rows: 1}, schema: {shop: {}}}", text: "shop,n\nNord,1\nOst,2\n", changes: {"(table):Skip": '1 row in the footer: "Ost"'}}

# Encodings
- {name: a weak guess shows each reading, schema: *plain, encoding: cp850, text: "id;name\n1;Müller\n2;Köln\n", errors: {"(table):Encoding": null}, says: {"(table):Encoding": '"Müller" in cp850'}}
- {name: a reading that equals Windows-1252's, schema: *plain, encoding: cp1252, text: "id;name\n1;Müller\n2;Köln\n", data: {name: [Müller, Köln]}, changes: {"(table):Read": Windows-1252}}
- {name: a weak guess on the last line, schema: *plain, encoding: cp1250, text: [["id,name\n1,café\n", 1], ["1,a long plain name\n", 70000], ["2,Wiśniewski\n3,Łódź\n", 1]], errors: {"(table):Encoding": null}}
- {name: a weak guess in JSON, schema: *plain, encoding: cp850, text: '[{"id": 1, "name": "Müller Köln"}]', errors: {"(table):Encoding": null}}
