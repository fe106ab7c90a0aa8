# Clean-ups, and the options that say how values are written.
- {name: groups in a replacement, schema: "schema: {s: {replace: {'(a)(b)': '\\2\\1', '(?P<n>[0-9])': '$1x${n}'}}}", text: "s\nab\n7\n", data: {s: [ba, 7x7]}}
- {name: a dollar sign that names no group is text, schema: "schema: {s: {replace: {five: US$5, 'c+': $CAD, d: $$}}}", text: "s\nfive\ncc\nd\n", data: {s: [US$5, $CAD, $]}}
- {name: a number is trimmed after its unit is stripped, schema: "schema: {n: {type: integer, replace: {oz: ''}}}", text: "n\n5 oz\n", data: {n: [5]}, changes: {"n:Replace": 1}}
- {name: trimming can be turned off, schema: "schema: {n: {type: integer, trim: false}, s: {trim: false}}", text: "n,s\n 5, a\n", errors: {"n:Cast": [2]}, says: {"n:Cast": "trim: true"}, data: {s: [" a"]}}
- {name: typed text is trimmed on request, schema: "schema: {s: {trim: true}}", frame: {s: ["\u00a0a "]}, data: {s: [a]}, changes: {"s:Trim": 1}}
- {name: replace leaves native numbers alone, schema: "schema: {x: {type: float, replace: {'\\.': ''}}}", sheets: {S: [[x], [1.5], ["1.500"]]}, data: {x: [1.5, 1500.0]}}
- {name: a marker for no value in an untyped number column, schema: "{read: {missing: -999}, schema: {n: {nullable: false}}}", frame: {n: [1, -999]}, errors: {"n:Missing Values": [2]}, data: {n: [1, null]}, changes: {"n:Missing": 1}}
- {name: clean-ups leave an untyped number or list as it is, schema: "schema: {n: {trim: true}, l: {case: upper}}", frame: {n: [1], l: [[a]]}, data: {n: [1], l: [[a]]}}
- {name: error cells in a German CSV file, schema: "schema: {s: {type: string}}", text: "k;s\na;#NV\nb;#1\n", errors: {"s:Cast": [2]}}
- {name: fractions of a second as Python writes the pattern, schema: "schema: {t: {type: datetime, date_format: '%d/%m/%Y %H:%M:%S.%f'}}", text: "t\n05/01/2024 01:30:05.5\n05/01/2024 01:30:05.123456\n", data: {t: [2024-01-05 01:30:05.5, 2024-01-05 01:30:05.123456]}}
- {name: a zone name is not dropped, schema: "schema: {t: {type: datetime, date_format: '%F %R %Z'}}", text: "t\n2024-01-05 13:30 UTC\n2024-01-05 13:30 EST\n", errors: {"t:Cast": [3]}, data: {t: ["2024-01-05 13:30:00+00:00", null]}}
- {name: an offset in a pattern, schema: "schema: {t: {type: datetime, date_format: '%F %T%z'}}", text: "t\n2024-01-05 13:30:00+0200\n2024-01-05 13:30:00Z\n2024-01-05 13:30:60Z\n", errors: {"t:Cast": [4]}, data: {t: ["2024-01-05 11:30:00+00:00", "2024-01-05 13:30:00+00:00", null]}}
- {name: a two-digit year inside a shorthand pattern, schema: "schema: {d: {type: date, date_format: '%D'}}", text: "d\n03/04/65\n", data: {d: [1965-03-04]}, warnings: ["d:Century"]}
- {name: a run of digits needs them all, schema: "schema: {d: {type: date, date_format: '%Y%m%d'}}", text: "d\n2024111\n20240111\n", errors: {"d:Cast": [2]}}
- {name: the first pattern that fits is used, schema: "schema: {d: {type: date, date_format: ['%d/%m/%Y', '%m/%d/%Y', excel]}}", text: "d\n03/04/2024\n04/13/2024\n45292\n", data: {d: [2024-04-03, 2024-04-13, 2024-01-01]}}
- {name: years outside the calendar, schema: "schema: {t: {type: datetime}}", text: "t\n0000-01-01 00:00Z\n9999-12-31 23:30-05:00\n9999-12-31 23:30Z\n", errors: {"t:Cast": [2, 3]}}
- {name: plain times beside offsets, schema: "schema: {t: {type: datetime}}", text: "t\n2024-01-05 13:30\n2024-01-05 13:30Z\n", errors: {"t:Ambiguous": [2]}}
- {name: a date keeps its day whatever the offset, schema: "schema: {d: {type: date}}", text: "d\n2024-01-05T00:00:00+09:00\n", data: {d: [2024-01-05]}}
- {name: a stated order refuses the other, schema: "{read: {day_first: true}, schema: {d: {type: date}}}", text: "d\n12/25/2024\n", errors: {"d:Cast": [2]}, says: {"d:Cast": read.day_first}}
- {name: a stated mark refuses the other, schema: "schema: {x: {type: float, decimal_mark: ','}}", text: "x\n1.5\n", errors: {"x:Cast": [2]}, says: {"x:Cast": decimal_mark}}
- {name: p.m. with points, schema: "schema: {t: {type: time}}", text: "t\n1:30 p.m.\n", data: {t: ["13:30:00"]}}
- {name: a decimal takes no digits from a reading that lost, schema: "schema: {x: {type: decimal, regex: '^2.5$'}}", text: "k,x\na,1.234\nb,\"2,5\"\n", errors: {"x:Ambiguous": [2]}}
- {name: invisible characters go from the ends only, schema: "schema: {s: {}, n: {type: integer}}", text: "s,n\n\u200b a\u200bb\ufeff,\u202a1\u202c\nc\x1f,2\u200d\n\u2060,3\n", data: {s: ["a\u200bb", c, null], n: [1, 2, 3]}, changes: {"s:Trim": 3, "n:Trim": 2}}
- name: a joiner, selector or tag stays with what it shapes
  schema: "schema: {s: {}}"
  text: "s\n\u2764\ufe0f\u200b\n\u0d28\u0d4d\u200d\n\U0001f3f4\U000e0067\U000e007f\n\u845b\U000e0100\n\xe9\u200d\n\ufe0f\n"
  data: {s: ["\u2764\ufe0f", "\u0d28\u0d4d\u200d", "\U0001f3f4\U000e0067\U000e007f", "\u845b\U000e0100", "\xe9", null]}
- {name: accents are composed, schema: "schema: {s: {unique: true}}", text: "s\nZu\u0308rich\nZ\xfcrich\n", errors: {"s:Unique": [2, 3]}, changes: {"s:Trim": 1}}
- name: decomposed text in a schema matches all the same
  schema: "{schema: {s: {allowed_value: [e\u0301, o\u0308], regex: \"^(e\u0301|o\u0308)$\", map: {a\u0300: o\u0308}, replace: {n\u0303: ''}, missing: u\u0308, default: e\u0301}}, rules: [{name: r, check: \"s <> 'o\u0308'\"}]}"
  text: "s\ne\u0301n\u0303\na\u0300\nu\u0308\n"
  errors: {"r:Rule": [3]}
  data: {s: ["\xe9", "\xf6", "\xe9"]}
- {name: typed text keeps its form and its wrapper, schema: "schema: {s: {allowed_value: [e\u0301, '=\"1\"']}}", frame: {s: ["e\u0301", '="1"']}, data: {s: ["e\u0301", '="1"']}}
- {name: the wrapper that keeps zeros is taken off, schema: "schema: {s: {}, n: {type: integer}}", text: "s,n\n=\"01001\",=\"12\"\n=\"\",=\"\"\n=\"a\"&\"b\",3\n", data: {s: ["01001", null, '="a"&"b"'], n: [12, null, 3]}, changes: {"s:Format": 2, "n:Format": 2}}
