name: Boat rating
description: One row per policy term, with the variables that the recreational boat rating plan reads.

# Amounts are in US dollars, lengths in feet and weights in pounds.
# Aliases are the headers of the old policy system's extract.
schema:
  # Policy
  policy_number:
    type: string
    description: Identifies one policy term.
    aliases: [POL_NO, policy_id]
    nullable: false
    unique: true
    regex: '^BT-[0-9]{7}$'
  transaction_type:
    type: string
    description: How this term came to be written.
    nullable: false
    allowed_value: [new, renewal, rewrite]
  effective_date:
    type: date
    description: First day of cover.
    aliases: [EFF_DT, inception_date]
    nullable: false
    range: [2020-01-01, 2030-12-31]
  expiry_date:
    type: date
    description: Day on which cover ends.
    aliases: [EXP_DT, expiration_date]
    nullable: false
    range: [2020-01-01, 2031-12-31]
  quote_date:
    type: date
    description: Day on which the risk was first quoted.
    range: [2019-01-01, 2030-12-31]
  term_months:
    type: integer
    description: Length of the term.
    nullable: false
    allowed_value: [6, 12]
  years_with_company:
    type: integer
    description: Completed years of unbroken cover with us.
    range: [0, 60]
  policy_form:
    type: string
    description: How a total loss is settled.
    nullable: false
    allowed_value: [agreed_value, actual_cash_value]
  payment_plan:
    type: string
    description: How often the premium is billed.
    allowed_value: [annual, semiannual, quarterly, monthly]
  paperless:
    type: boolean
    description: Documents are delivered electronically.

  # Distribution
  sales_channel:
    type: string
    description: Where the policy was sold.
    allowed_value: [agent, broker, direct, dealer]
  broker_code:
    type: string
    description: Producer's code. Empty for direct business.
    aliases: [AGT_CD, producer_code]
    regex: '^[A-Z]{2}[0-9]{4}$'
  broker_email:
    type: string
    description: Mailbox that receives underwriting queries.
    format: email
  commission_rate:
    type: float
    description: Producer's share of the premium, as a fraction.
    range: [0, 0.25]
  campaign_code:
    type: string
    description: Marketing campaign that brought the quote.
    optional: true
    length: [3, 12]

  # Owner and operators
  owner_type:
    type: string
    description: Legal form of the named insured.
    nullable: false
    allowed_value: [individual, joint, trust, company]
  operator_age:
    type: integer
    description: Age of the main operator on the effective date.
    aliases: [OPER_AGE]
    nullable: false
    range: [16, 100]
  youngest_operator_age:
    type: integer
    description: Age of the youngest listed operator.
    range: [12, 100]
  operator_count:
    type: integer
    description: Number of listed operators.
    range: [1, 8]
  years_boating:
    type: integer
    description: Main operator's years of experience.
    range: [0, 85]
  years_owning:
    type: integer
    description: Years for which the insured has owned any boat.
    range: [0, 85]
  safety_course:
    type: string
    description: Highest boating course that the main operator has passed.
    allowed_value: [none, state, coast_guard_auxiliary, power_squadron]
  captain_license:
    type: boolean
    description: The main operator holds a captain's license.
  homeowner:
    type: boolean
    description: The insured owns a home.
  insurance_score:
    type: integer
    description: Credit-based score. Empty where it is not used or not found.
    range: [200, 997]
  multi_policy:
    type: boolean
    description: The insured has a home or auto policy with us.

  # History
  prior_insurance:
    type: boolean
    description: The boat was insured just before this term.
    nullable: false
  lapse_days:
    type: integer
    description: Days without cover before this term.
    range: [0, 3650]
  claims_5yr:
    type: integer
    description: Marine claims in the past five years.
    aliases: [CLM_CNT, prior_claims]
    nullable: false
    range:
      value: [0, 3]
      severity: warning
      message: More than three claims need an underwriter's review
  at_fault_claims_5yr:
    type: integer
    description: Those of the claims in which an operator was at fault.
    range: [0, 10]
  claims_paid_5yr:
    type: decimal
    description: Total paid on the claims.
    range: [0, null]
  last_claim_date:
    type: date
    description: Date of the latest loss. Empty without claims.
    range: [2015-01-01, 2030-12-31]
  violations_3yr:
    type: integer
    description: Driving and boating violations in the past three years.
    range: [0, 10]

  # Vessel
  hull_id:
    type: string
    description: Twelve-character hull identification number.
    aliases: [HIN]
    nullable: false
    regex: '^[A-Z]{3}[A-Z0-9]{5}[A-L][0-9]{3}$'
  vessel_name:
    type: string
    description: Name on the transom, if any.
    length: [1, 40]
  boat_type:
    type: string
    description: Rating class of the vessel.
    aliases: [VSL_TYP, vessel_class]
    nullable: false
    allowed_value:
      [bass_boat, cabin_cruiser, center_console, personal_watercraft, pontoon, runabout,
       sailboat, trawler]
  model_year:
    type: integer
    description: Model year of the hull.
    aliases: [YR_BLT, year_built]
    nullable: false
    range: [1950, 2031]
  length_ft:
    type: float
    description: Length overall. The plan stops at 65 feet.
    aliases: [LOA]
    nullable: false
    range: [8, 65]
  beam_ft:
    type: float
    description: Width at the widest point.
    range: [3, 30]
  draft_ft:
    type: float
    description: Depth below the waterline.
    range: [0.3, 12]
  weight_lb:
    type: integer
    description: Dry weight with engines.
    range: [100, 150000]
  hull_material:
    type: string
    description: What the hull is mainly built of.
    nullable: false
    allowed_value: [fiberglass, aluminum, wood, steel, composite]
  hull_count:
    type: integer
    description: One for a monohull, two or three for a multihull or pontoon.
    range: [1, 3]
  passenger_capacity:
    type: integer
    description: Most people that the boat may carry.
    range: [1, 30]
  sleeping_berths:
    type: integer
    description: Number of people who can sleep aboard.
    range: [0, 12]
  purchase_date:
    type: date
    description: Day on which the insured bought the boat.
    range: [1950-01-01, 2030-12-31]
  purchase_price:
    type: decimal
    description: Price that the insured paid.
    greater_than: 0
  financed:
    type: boolean
    description: A lender has an interest in the boat.
  last_survey_date:
    type: date
    description: Date of the latest marine survey, if there was one.
    optional: true
    range: [2000-01-01, 2030-12-31]

  # Propulsion
  propulsion:
    type: string
    description: Main source of power. A sailboat with an auxiliary engine is still sail.
    nullable: false
    allowed_value: [motor, sail]
  drive_type:
    type: string
    description: How the engines drive the boat. Empty without an engine.
    allowed_value: [outboard, inboard, sterndrive, jet]
  engine_count:
    type: integer
    description: Number of engines.
    range: [0, 4]
  horsepower:
    type: integer
    description: Total of all engines. Empty without an engine.
    aliases: [ENG_HP, total_hp]
    range: [1, 2000]
  engine_year:
    type: integer
    description: Model year of the oldest engine.
    range: [1950, 2031]
  engine_hours:
    type: integer
    description: Running hours of the most used engine.
    range: [0, 20000]
  fuel_type:
    type: string
    description: What the engines run on.
    allowed_value: [gasoline, diesel, electric]
  fuel_capacity_gal:
    type: integer
    description: Total tank size in US gallons.
    range: [0, 2000]
  max_speed_mph:
    type: integer
    description: Top speed in calm water.
    range:
      value: [3, 75]
      severity: warning
      message: Boats faster than 75 mph belong in the high-performance program

  # Location and use
  state:
    type: string
    description: State in which the boat is mainly kept. The plan is filed in these.
    aliases: [RISK_ST]
    nullable: false
    allowed_value: [CA, FL, MA, MD, MI, MN, NC, NY, TX, WA]
  mooring_zip:
    type: string
    description: ZIP code of the mooring. Text, so that a leading zero stays.
    nullable: false
    regex: '^[0-9]{5}$'
  territory:
    type: string
    description: Rating territory, as state and zone, such as FL-03.
    aliases: [TERR_CD]
    nullable: false
    regex: '^[A-Z]{2}-[0-9]{2}$'
  waters:
    type: string
    description: Where the boat is mainly used.
    nullable: false
    allowed_value: [inland, great_lakes, coastal, offshore]
  max_miles_offshore:
    type: integer
    description: Navigation limit, in nautical miles from the coast.
    range: [0, 200]
  hurricane_zone:
    type: integer
    description: Windstorm exposure, from 0 (none) to 4 (severe).
    range: [0, 4]
  hurricane_plan:
    type: boolean
    description: A written haul-out plan is on file.
  storage_type:
    type: string
    description: Where the boat is kept in season.
    allowed_value: [trailer, dry_stack, marina_slip, private_dock, mooring_buoy]
  layup_months:
    type: integer
    description: Months a year for which the boat is out of use.
    range: [0, 8]
  primary_use:
    type: string
    description: What the boat is mostly used for.
    nullable: false
    allowed_value: [cruising, fishing, watersports, racing]
  annual_hours:
    type: integer
    description: Expected hours under way in a year.
    range: [0, 2000]
  liveaboard:
    type: boolean
    description: The boat is somebody's home.

  # Safety and security
  fire_extinguishers:
    type: integer
    description: Number of extinguishers aboard.
    range: [0, 10]
  fire_suppression:
    type: boolean
    description: The engine space has an automatic system.
  vapor_detector:
    type: boolean
    description: A fuel vapor alarm is fitted.
  vhf_radio:
    type: boolean
    description: A marine radio is fitted.
  depth_sounder:
    type: boolean
    description: A depth sounder is fitted.
  radar:
    type: boolean
    description: Radar is fitted.
  emergency_beacon:
    type: boolean
    description: A registered distress beacon is carried.
  theft_protection:
    type: string
    description: Best anti-theft device fitted.
    allowed_value: [none, lock, alarm, tracker]
  telematics_score:
    type: integer
    description: Operating score, for boats with a connected device.
    optional: true
    range: [0, 100]

  # Coverage
  hull_value:
    type: decimal
    description: Insured value of the hull and machinery.
    aliases: [HULL_AMT, insured_value]
    nullable: false
    range: [1000, 2000000]
  hull_deductible:
    type: integer
    description: Deductible on each hull claim.
    nullable: false
    allowed_value: [250, 500, 1000, 2500, 5000, 10000]
  storm_deductible_rate:
    type: float
    description: Named-storm deductible, as a fraction of the hull value.
    range: [0, 0.1]
  liability_limit:
    type: integer
    description: Limit for injury and damage to others, per accident.
    nullable: false
    allowed_value: [100000, 300000, 500000, 1000000]
  medical_limit:
    type: integer
    description: Limit for medical payments, per person.
    allowed_value: [1000, 5000, 10000, 25000]
  uninsured_boater_limit:
    type: integer
    description: Limit for injury by an uninsured boater. Zero if declined.
    allowed_value: [0, 100000, 300000, 500000]
  personal_effects_limit:
    type: integer
    description: Limit for belongings aboard.
    range: [0, 25000]
  fishing_gear_limit:
    type: integer
    description: Limit for rods, reels and tackle.
    range: [0, 10000]
  towing_limit:
    type: integer
    description: Limit for towing on the water. Zero if declined.
    allowed_value: [0, 500, 1000, 2500]
  trailer_value:
    type: decimal
    description: Insured value of the trailer. Empty without one.
    range: [100, 30000]
  fuel_spill_cover:
    type: boolean
    description: Clean-up of a fuel spill is covered.

  # Premium
  underwriting_tier:
    type: string
    description: Risk tier, from A (best) to E.
    nullable: false
    allowed_value: [A, B, C, D, E]
  territory_factor:
    type: float
    description: Relativity of the rating territory.
    range: [0.5, 3]
  experience_factor:
    type: float
    description: Relativity for operator experience and claims.
    range: [0.6, 2.5]
  discount_rate:
    type: float
    description: All discounts together, as a fraction.
    range: [0, 0.35]
  hull_premium:
    type: decimal
    description: Premium for damage to the boat.
    range: [0, null]
  liability_premium:
    type: decimal
    description: Premium for liability and the other covers.
    range: [0, null]
  policy_fee:
    type: decimal
    description: Flat fee, not part of the premium.
    range: [0, 100]
  premium:
    type: decimal
    description: Written premium for the term, after discounts.
    aliases: [WRT_PREM, written_premium]
    nullable: false
    range: [50, 100000]
  underwriter_note:
    type: string
    description: Reason for any exception to the plan.
    optional: true
    length: [1, 500]

rules:
  - name: ends after it starts
    check: expiry_date > effective_date
  - name: motor boats have power
    when: propulsion = 'motor'
    check: horsepower IS NOT NULL
