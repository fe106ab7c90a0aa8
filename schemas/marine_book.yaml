name: Marine book
description: Brokers, their policies and the claims on them. The invented tables in marine_book/ break most rules once.
tables:
  brokers:
    schema:
      id: {type: string, aliases: [Broker ID], unique: true, nullable: false}
      name: {type: string}
      country: {type: string, format: country}
      phone: {type: string, format: phone}
      iban: {type: string, format: iban}
      authority: {type: decimal, description: The highest premium that the broker may write.}
  policies:
    schema:
      policy: {type: string, unique: true, nullable: false}
      boat: {type: string}
      broker: {type: string}
      broker_name: {type: string, compute: brokers.name}
      postcode: {type: string}
      town: {type: string}
      effective: {type: date}
      expiry: {type: date}
      premium: {type: decimal}
      paid: {type: decimal}
    rules:
      - {name: known broker, references: {columns: [broker], table: brokers, key: [id]}}
      - {name: within authority, check: premium <= brokers.authority}
      - {name: terms do not overlap, per: boat, order_by: effective, check: effective >= LAG(expiry)}
      - {name: one town per postcode, per: postcode, same: [town]}
      - name: has claims if paid
        when: paid > 0
        severity: warning
        references: {columns: [policy], table: claims, key: [policy]}
      - {name: paid is the sum of its claims, check: paid = SUM(claims.amount)}
  claims:
    schema:
      claim: {type: string, unique: true}
      policy: {type: string}
      loss_date: {type: date}
      amount: {type: decimal, range: [0, null]}
    rules:
      - {name: known policy, references: {columns: [policy], table: policies, key: [policy]}}
      - {name: within the term, check: loss_date BETWEEN policies.effective AND policies.expiry}
