version: 1
enums:
  mood: [sad, glad]
tables:
  item:
    primary_key: [id, changed]
    order: [doc, nmae]
    columns:
      id:      {type: bigint, nullable: true}
      changed: {type: timestamptz, auto: updated_at}
      name:    {type: text, min: 1}
      count:   {type: integer, max_length: 3, pattern: x, required: true, filter: [prefix, contains, is_null, like]}
      small:   {type: smallint, max: 40000}
      range:   {type: integer, min: 5, max: 1}
      code:    {type: varchar(3), max_length: 4, min_length: 5, pattern: "(?=a)"}
      rank:    {type: integer, min: 1, default: 0}
      kind:    {type: text, one_of: [a, b], default: c}
      mood:    {type: mood, default: mad}
      flag:    {type: boolean, default: maybe, one_of: [true]}
      day:     {type: date, default: 01/02/2026}
      uuid:    {type: uuid, default: 1, identity: true}
      doc:     {type: json, default: text, filter: eq, unique: true}
      none:    {type: text, default: null}
      both:    {type: integer, default: 1, default_sql: "2"}
      serial:  {type: serial, default: 1}
      hits:    {type: bigint, counter: true, nullable: true}
      gone:    {type: timestamptz, auto: deleted_at}
      made:    {type: text, auto: created_at}
      again:   {type: timestamptz, auto: updated_at}
      who:     {type: bigint, auto: creatd_by}
      sql:     {type: text, default_sql: "'a'); DROP TABLE item; --"}
      open:    {type: text, generated: "'a"}
      xmin:    integer
