# Describes train.csv and test.csv of Kaggle's "House Prices: Advanced Regression Techniques",
# which are drawn from the Ames Housing data compiled by Dean De Cock. The data is not included.
name: House prices
description: One row per home sold in Ames, Iowa, from 2006 to 2010.

# Areas are in square feet. Grades run Ex (excellent), Gd (good), TA (typical), Fa (fair), Po (poor).
# In a text column NA is either a real code for "the house has none", and then an allowed value,
# or an unknown value, and then listed under `missing`.
# Each `map` turns a spelling found in the files into the code that their data dictionary gives.
schema:
  # Identity
  id:
    type: integer
    description: Number of the sale record.
    nullable: false
    unique: true
    range: [1, null]
  ms_sub_class:
    type: integer
    description: Assessor's code for the building's style and age. A label, not a quantity.
    nullable: false
    allowed_value: [20, 30, 40, 45, 50, 60, 70, 75, 80, 85, 90, 120, 150, 160, 180, 190]

  # Lot and surroundings
  ms_zoning:
    type: string
    description: Land-use zone in which the lot lies.
    map: {C (all): C}
    missing: [NA]
    allowed_value: [A, C, FV, I, RH, RL, RP, RM]
  lot_frontage:
    type: integer
    description: How far the lot runs along the street, in feet.
    range: [10, 500]
  lot_area:
    type: integer
    description: Area of the whole parcel.
    nullable: false
    range:
      value: [1000, 100000]
      severity: warning
      message: Unusual for a town lot, and likely to sway a model
  street:
    type: string
    description: Whether the street is gravel or paved.
    allowed_value: [Grvl, Pave]
  alley:
    type: string
    description: Surface of the back lane. NA without one.
    allowed_value: [Grvl, Pave, NA]
  lot_shape:
    type: string
    description: How irregular the outline is, from Reg (not at all) to IR3.
    allowed_value: [Reg, IR1, IR2, IR3]
  land_contour:
    type: string
    description: Whether the ground is level, banked, on a hillside or sunken.
    allowed_value: [Lvl, Bnk, HLS, Low]
  utilities:
    type: string
    description: Which public services are connected.
    missing: [NA]
    allowed_value: [AllPub, NoSewr, NoSeWa, ELO]
  lot_config:
    type: string
    description: Where the lot sits in its block.
    allowed_value: [Inside, Corner, CulDSac, FR2, FR3]
  land_slope:
    type: string
    description: How steep the ground is.
    allowed_value: [Gtl, Mod, Sev]
  neighborhood:
    type: string
    description: District of Ames.
    nullable: false
    # The dictionary's "Names" is a slip for NAmes (North Ames), so the files' spelling stands.
    allowed_value:
      [Blmngtn, Blueste, BrDale, BrkSide, ClearCr, CollgCr, Crawfor, Edwards, Gilbert,
       IDOTRR, MeadowV, Mitchel, NAmes, NoRidge, NPkVill, NridgHt, NWAmes, OldTown, Sawyer,
       SawyerW, Somerst, StoneBr, SWISU, Timber, Veenker]
  condition_1:
    type: string
    description: A busy road, railway or amenity nearby. Norm for none.
    allowed_value: [Artery, Feedr, Norm, PosA, PosN, RRAe, RRAn, RRNe, RRNn]
  condition_2:
    type: string
    description: A second such feature nearby.
    allowed_value: [Artery, Feedr, Norm, PosA, PosN, RRAe, RRAn, RRNe, RRNn]

  # Building
  bldg_type:
    type: string
    description: Detached house, conversion, duplex or townhouse.
    map: {2fmCon: 2FmCon, Duplex: Duplx, Twnhs: TwnhsI}
    allowed_value: [1Fam, 2FmCon, Duplx, TwnhsE, TwnhsI]
  house_style:
    type: string
    description: Number and arrangement of the floors.
    allowed_value: [1Story, 1.5Fin, 1.5Unf, 2Story, 2.5Fin, 2.5Unf, SFoyer, SLvl]
  overall_qual:
    type: integer
    description: How well the house was built, from 1 to 10 (best).
    nullable: false
    range: [1, 10]
  overall_cond:
    type: integer
    description: How well it has been kept, from 1 to 10 (best).
    nullable: false
    range: [1, 10]
  year_built:
    type: integer
    description: Year in which the house went up.
    nullable: false
    range: [1850, 2010]
  year_remodeled:
    type: integer
    description: Year of the last major work, or else of building. Never recorded before 1950.
    aliases: [YearRemodAdd]
    range: [1950, 2010]
  functional:
    type: string
    description: How far defects reduce the home's usefulness. Typ for not at all.
    missing: [NA]
    allowed_value: [Typ, Min1, Min2, Mod, Maj1, Maj2, Sev, Sal]

  # Exterior
  roof_style:
    type: string
    description: Shape of the roof.
    allowed_value: [Flat, Gable, Gambrel, Hip, Mansard, Shed]
  roof_material:
    type: string
    description: What covers the roof.
    aliases: [RoofMatl]
    allowed_value: [ClyTile, CompShg, Membran, Metal, Roll, Tar&Grv, WdShake, WdShngl]
  exterior_1st:
    type: string
    description: Main cladding of the outside walls.
    missing: [NA]
    allowed_value:
      [AsbShng, AsphShn, BrkComm, BrkFace, CBlock, CemntBd, HdBoard, ImStucc, MetalSd,
       Other, Plywood, PreCast, Stone, Stucco, VinylSd, Wd Sdng, WdShing]
  exterior_2nd:
    type: string
    description: Second cladding. Repeats the first where there is only one.
    map: {Brk Cmn: BrkComm, CmentBd: CemntBd, Wd Shng: WdShing}
    missing: [NA]
    allowed_value:
      [AsbShng, AsphShn, BrkComm, BrkFace, CBlock, CemntBd, HdBoard, ImStucc, MetalSd,
       Other, Plywood, PreCast, Stone, Stucco, VinylSd, Wd Sdng, WdShing]
  veneer_type:
    type: string
    description: Brick, block or stone facing. None is a real code.
    aliases: [MasVnrType]
    missing: [NA]
    allowed_value: [BrkCmn, BrkFace, CBlock, None, Stone]
  veneer_area:
    type: integer
    description: Wall area that the facing covers.
    aliases: [MasVnrArea]
    range: [0, 2000]
  exter_qual:
    type: string
    description: Grade of the outside materials.
    allowed_value: [Ex, Gd, TA, Fa, Po]
  exter_cond:
    type: string
    description: Grade of their state of repair.
    allowed_value: [Ex, Gd, TA, Fa, Po]
  foundation:
    type: string
    description: What the house stands on.
    allowed_value: [BrkTil, CBlock, PConc, Slab, Stone, Wood]

  # Basement. NA means that there is none.
  bsmt_qual:
    type: string
    description: Headroom, as a grade.
    allowed_value: [Ex, Gd, TA, Fa, Po, NA]
  bsmt_cond:
    type: string
    description: Grade for dampness, cracking and settling.
    allowed_value: [Ex, Gd, TA, Fa, Po, NA]
  bsmt_exposure:
    type: string
    description: How much of the basement is open to daylight.
    allowed_value: [Gd, Av, Mn, No, NA]
  bsmt_fin_type_1:
    type: string
    description: Standard to which the main part is fitted out.
    allowed_value: [GLQ, ALQ, BLQ, Rec, LwQ, Unf, NA]
  bsmt_fin_sf_1:
    type: integer
    description: Area of that main part.
    range: [0, 7000]
  bsmt_fin_type_2:
    type: string
    description: Standard of a second fitted-out part.
    allowed_value: [GLQ, ALQ, BLQ, Rec, LwQ, Unf, NA]
  bsmt_fin_sf_2:
    type: integer
    description: Area of that second part.
    range: [0, 7000]
  bsmt_unf_sf:
    type: integer
    description: Area left bare.
    range: [0, 7000]
  total_bsmt_sf:
    type: integer
    description: The three areas together.
    range: [0, 7000]
  bsmt_full_bath:
    type: integer
    description: Bathrooms below ground with a bath or shower.
    range: [0, 4]
  bsmt_half_bath:
    type: integer
    description: Bathrooms below ground with neither.
    range: [0, 4]

  # Services
  heating:
    type: string
    description: Kind of furnace or boiler.
    allowed_value: [Floor, GasA, GasW, Grav, OthW, Wall]
  heating_qc:
    type: string
    description: Grade of the heating plant.
    allowed_value: [Ex, Gd, TA, Fa, Po]
  central_air:
    type: boolean
    description: The whole house is air-conditioned.
  electrical:
    type: string
    description: Breakers, or the class of fuse box.
    missing: [NA]
    allowed_value: [SBrkr, FuseA, FuseF, FuseP, Mix]

  # Rooms above ground
  first_floor_sf:
    type: integer
    description: Area of the entrance floor.
    aliases: [1stFlrSF]
    range: [200, 6000]
  second_floor_sf:
    type: integer
    description: Area of the floor above it.
    aliases: [2ndFlrSF]
    range: [0, 3000]
  low_qual_fin_sf:
    type: integer
    description: Area fitted out to a poor standard.
    range: [0, 2000]
  living_area:
    type: integer
    description: All living space outside the basement.
    aliases: [GrLivArea]
    nullable: false
    range:
      value: [300, 4000]
      severity: warning
      message: Unusual in size, and likely to sway a model
  full_bath:
    type: integer
    description: Bathrooms with a bath or shower.
    range: [0, 6]
  half_bath:
    type: integer
    description: Bathrooms with neither.
    range: [0, 4]
  bedrooms:
    type: integer
    description: Number of bedrooms.
    aliases: [BedroomAbvGr, Bedroom]
    range: [0, 10]
  kitchens:
    type: integer
    description: Number of kitchens.
    aliases: [KitchenAbvGr, Kitchen]
    range: [0, 4]
  kitchen_qual:
    type: string
    description: Grade of the kitchen.
    missing: [NA]
    allowed_value: [Ex, Gd, TA, Fa, Po]
  total_rooms:
    type: integer
    description: Number of rooms other than bathrooms.
    aliases: [TotRmsAbvGrd]
    range: [1, 20]
  fireplaces:
    type: integer
    description: How many fireplaces the house has.
    range: [0, 5]
  fireplace_qual:
    type: string
    description: Grade of the fireplace. NA without one.
    aliases: [FireplaceQu]
    allowed_value: [Ex, Gd, TA, Fa, Po, NA]

  # Garage. NA means that there is none.
  garage_type:
    type: string
    description: How the garage joins the house, if at all.
    allowed_value: [2Types, Attchd, Basment, BuiltIn, CarPort, Detchd, NA]
  garage_year_built:
    type: integer
    description: Year in which the garage went up.
    aliases: [GarageYrBlt]
    range: [1850, 2010]
  garage_finish:
    type: string
    description: Whether the inside is finished, rough or bare.
    allowed_value: [Fin, RFn, Unf, NA]
  garage_cars:
    type: integer
    description: How many cars fit.
    range: [0, 6]
  garage_area:
    type: integer
    description: Floor area of the garage.
    range: [0, 2000]
  garage_qual:
    type: string
    description: Grade of its construction.
    allowed_value: [Ex, Gd, TA, Fa, Po, NA]
  garage_cond:
    type: string
    description: Grade of its state of repair.
    allowed_value: [Ex, Gd, TA, Fa, Po, NA]

  # Outdoors
  paved_drive:
    type: string
    description: Whether the drive is paved wholly (Y), partly (P) or not at all (N).
    allowed_value: [Y, P, N]
  wood_deck_sf:
    type: integer
    description: Area of timber decking.
    range: [0, 2000]
  open_porch_sf:
    type: integer
    description: Area of porches without walls.
    range: [0, 1500]
  enclosed_porch:
    type: integer
    description: Area of walled porches.
    range: [0, 1500]
  three_season_porch:
    type: integer
    description: Area of porches usable in all but winter.
    aliases: [3SsnPorch]
    range: [0, 1500]
  screen_porch:
    type: integer
    description: Area of porches behind insect screens.
    range: [0, 1500]
  pool_area:
    type: integer
    description: Surface of the swimming pool. Zero without one.
    range: [0, 1500]
  pool_qc:
    type: string
    description: Grade of the pool. NA without one.
    allowed_value: [Ex, Gd, TA, Fa, NA]
  fence:
    type: string
    description: Kind and standard of fencing. NA without any.
    allowed_value: [GdPrv, MnPrv, GdWo, MnWw, NA]
  misc_feature:
    type: string
    description: An extra, such as a shed or tennis court. NA without one.
    allowed_value: [Elev, Gar2, Othr, Shed, TenC, NA]
  misc_val:
    type: integer
    description: What that extra is worth, in US dollars.
    range: [0, 50000]

  # Sale
  month_sold:
    type: integer
    description: Calendar month of the sale.
    aliases: [MoSold]
    nullable: false
    range: [1, 12]
  year_sold:
    type: integer
    description: Calendar year of the sale.
    aliases: [YrSold]
    nullable: false
    range: [2006, 2010]
  sale_type:
    type: string
    description: Kind of deed or contract.
    missing: [NA]
    allowed_value: [WD, CWD, VWD, New, COD, Con, ConLw, ConLI, ConLD, Oth]
  sale_condition:
    type: string
    description: Whether the sale was ordinary or, say, a foreclosure or within a family.
    allowed_value: [Normal, Abnorml, AdjLand, Alloca, Family, Partial]
  sale_price:
    type: integer
    description: Price paid, in US dollars. Absent from test.csv, where it is to be predicted.
    optional: true
    nullable: false
    range: [10000, 1000000]
