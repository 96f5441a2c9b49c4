version: 1
package: repotest
rest: false

cache:
  prefix: test:repo
  lock_ttl: 60s # a busy machine must not look like a dead loader
  lock_wait: 50s
  null_ttl: 5m

enums:
  mood: [sad, glad, so-so]

x-sample: &sample
  id:      {type: bigint, identity: true, min: 1, filter: in}
  shelf:   {type: smallint, scope: true}
  code:    {type: text, nullable: true, unique: true}
  int:     {type: integer, nullable: true, filter: [eq, ne, in, lt, lte, gt, gte, is_null], sort: true}
  big:     {type: bigint, nullable: true}
  real:    {type: real, nullable: true, filter: [eq, lt], sort: true}
  double:  {type: double precision, nullable: true, filter: gte, sort: true}
  flag:    {type: boolean, nullable: true, filter: eq, sort: true}
  words:   {type: text, nullable: true, filter: [eq, in, prefix, contains], sort: true}
  short:   {type: varchar(12), nullable: true}
  padded:  {type: char(4), nullable: true, filter: [eq, in], sort: true}
  folded:  {type: citext, nullable: true, scope: true, filter: [in, prefix], sort: true}
  instant: {type: timestamptz, nullable: true, filter: [eq, lt], sort: true}
  wall:    {type: timestamp, nullable: true, filter: gt, sort: true}
  day:     {type: date, nullable: true, scope: true, sort: true}
  amount:  {type: numeric, nullable: true, scope: true, filter: lte, sort: true}
  price:   {type: "numeric(10,2)", nullable: true}
  uuid:    {type: uuid, nullable: true, filter: [eq, in], sort: true}
  bytes:   {type: bytea, nullable: true, filter: [eq, in], sort: true}
  json:    {type: json, nullable: true}
  jsonb:   {type: jsonb, nullable: true}
  mood:    {type: mood, nullable: true, filter: [eq, in], sort: true}
  host:    {type: inet, nullable: true, filter: eq, sort: true}
  net:     {type: cidr, nullable: true}
  span:    {type: interval, nullable: true, filter: eq, sort: true}
  clock:   {type: time, nullable: true, filter: lt, sort: true}
  range:   {type: int4range, nullable: true}
  ints:    {type: "integer[]", nullable: true, filter: contains}
  texts:   {type: "text[]", nullable: true, filter: [eq, contains]}
  moods:   {type: "mood[]", nullable: true}

tables:
  # Every type, without and with capture and the local tier.
  sample:      {primary_key: id, columns: *sample, cache: {capture: false}}
  near_sample: {primary_key: id, columns: *sample, cache: {local: true}}

  # Soft delete by timestamp, actors, rules, a counter and a version.
  post:
    primary_key: id
    order: [-rank]
    unique: [[blog, slug]]
    columns:
      id:         {type: bigint, identity: true, min: 1}
      blog:       {type: integer, default: 0, scope: true}
      slug:       {type: varchar(20), required: true, pattern: "^[a-z0-9-]*$"}
      title:      {type: text, default: untitled, min_length: 2, filter: [prefix, contains]}
      state:      {type: text, default: draft, one_of: [draft, live], filter: eq}
      rank:       {type: integer, default: 0, min: 0, max: 100, filter: eq, sort: true}
      likes:      {type: integer, default: 0, min: 0, max: 1000, counter: true}
      note:       {type: text, nullable: true}
      tags:       {type: "text[]", default: []}
      shout:      {type: text, generated: upper(slug)}
      origin:     {type: text, readonly: true, default: here}
      version:    {type: integer, auto: version}
      created_by: {type: bigint, auto: created_by}
      updated_by: {type: bigint, nullable: true, auto: updated_by}
      created_at: {type: timestamptz, auto: created_at}
      updated_at: {type: timestamp, auto: updated_at}
      deleted_at: {type: timestamptz, nullable: true, auto: deleted_at}

  # Soft delete by Unix seconds, and each kind of unique key.
  account:
    primary_key: id
    unique: [[lower(email)]]
    columns:
      id:      {type: uuid}
      email:   {type: text}
      handle:  {type: citext, nullable: true, unique: true}
      phone:   {type: text, nullable: true, unique: true}
      token:   {type: text, nullable: true, unique: true, hidden: true}
      realm:   {type: text, nullable: true, hidden: true, scope: true}
      created: {type: bigint, auto: created_at}
      deleted: {type: bigint, auto: deleted_at}

  # A composite key with no integer in it.
  reading:
    primary_key: [sensor, zone, at]
    columns:
      sensor: {type: text, required: true}
      zone:   {type: text}
      at:     {type: timestamptz}
      value:  {type: integer, default: 0, sort: true}

  # Nothing but a key.
  favourite:
    primary_key: [fan, item]
    columns: {fan: integer, item: integer}

  # A key that has several spellings.
  tag:
    primary_key: name
    cache: {null_ttl: 200ms}
    columns:
      name: citext
      uses: {type: integer, default: 0}

  # Rows that only grow, so that a stale one can be told.
  gauge:
    primary_key: id
    cache: {capture: false}
    columns: &gauge
      id:    {type: integer, min: 1}
      name:  {type: text, unique: true}
      panel: {type: integer, default: 0, scope: true}
      level: {type: bigint, default: 0, counter: true, filter: gte, sort: true}
      ticks: {type: bigint, default: 0, counter: true}
  near:
    primary_key: id
    cache: {capture: false, local: {max_rows: 100, max_stale: 1s}}
    columns: *gauge
  leased:
    primary_key: id
    cache: {capture: false, local: {lease: 50ms}}
    columns: *gauge

  quote:
    primary_key: id
    cache: {row_ttl: 3s, list_ttl: 3s, refresh_ahead: 90%}
    columns:
      id:    integer
      price: integer

  # Cascades four deep, through a table that is not cached.
  country:
    primary_key: id
    cache: {row_ttl: 48h, expire_at: 04:00 Asia/Kathmandu}
    columns:
      id:   integer
      code: {type: text, unique: true}
  city:
    primary_key: id
    cache: false
    columns:
      id:         integer
      country_id: {type: integer, references: country.id, on_delete: cascade}
  street:
    primary_key: id
    columns:
      id:      integer
      city_id: {type: integer, references: city.id, on_delete: cascade}
  house:
    primary_key: id
    order: [name]
    columns:
      id:        integer
      name:      {type: text, default: ""}
      street_id: {type: bigint, references: street.id, on_delete: cascade, scope: true}
  tenant:
    primary_key: id
    columns:
      id:        integer
      house_id:  {type: integer, nullable: true, references: house.id, on_delete: set_null, scope: true}
      passport:  {type: text, nullable: true, references: country.code, on_update: cascade, relation: Nation}
      sponsor_id: {type: integer, nullable: true, references: tenant.id, on_delete: cascade}

  # Foreign keys whose ends differ in type or collation, or may outgrow the build.
  label:
    primary_key: id
    columns:
      id:     {type: smallint, go_type: int}
      padded: {type: char(4), nullable: true, unique: true}
      plain:  {type: text, nullable: true, unique: true}
      blind:  {type: text, nullable: true, unique: true, collate: any_case}
      amount: {type: "numeric(6,2)", nullable: true, unique: true}
      double: {type: double precision, nullable: true, unique: true}
      day:    {type: date, nullable: true, unique: true}
      mood:   {type: mood, nullable: true, unique: true}
  parcel:
    primary_key: id
    columns:
      id:     integer
      label:  {type: bigint, nullable: true, references: label.id}
      varied: {type: varchar(4), nullable: true, references: label.padded, scope: true}
      padded: {type: char(4), nullable: true, references: label.plain}
      folded: {type: citext, nullable: true, references: label.plain}
      blind:  {type: text, nullable: true, references: label.plain, collate: any_case}
      plain:  {type: text, nullable: true, references: label.blind, scope: true}
      whole:  {type: integer, nullable: true, references: label.amount, scope: true}
      real:   {type: real, nullable: true, references: label.double}
      wall:   {type: timestamp, nullable: true, references: label.day}
      mood:   {type: mood, nullable: true, references: label.mood}
      grid:   {type: "integer[][]", nullable: true, go_type: "[][]int32"}
      flat:   {type: "integer[]", nullable: true, go_type: "[]int"}

  log:
    columns:
      level: {type: integer, filter: eq, sort: true}
      line:  text
  loud_log:
    view: true
    columns:
      level: {type: integer, filter: eq, sort: true}
      line:  text

  rota:
    primary_key: id
    columns:
      id:   bigint
      days: {type: "smallint[]", filter: contains}

  # Names that need quoting or shortening, and Go types of the user's.
  odd.Order 100%:
    model: Odd
    primary_key: id
    unique: [['Se"lect', "a, b"]]
    columns:
      id:        integer
      'Se"lect': {type: text, field: Select, default: ""}
      "a, b":    {type: integer, field: Pair, default: 0}
      a_column_whose_name_leaves_no_room_for_the_name_of_its_rule: {type: integer, field: Long, default: 0, max: 9}
      wait:      {type: bigint, go_type: time.Duration, default: 0, filter: gte}
      until:     {type: timestamptz, nullable: true, go_type: github.com/jackc/pgx/v5/pgtype.Timestamptz}
      cents:     {type: "numeric(4,2)", nullable: true, unique: true}
      small:     {type: smallint, default: 0, counter: true}
