version: 1

enums:
  mood: [sad, "it's", 'a\b']
  sales.state: [open, paid]

tables:
  user:
    primary_key: id
    columns:
      id:      {type: bigserial, min: 1000}
      email:   {type: citext, unique: true, pattern: '^[a-z]+@[a-z]+\.org$'}
      login:   {type: varchar(20), required: true}
      team_id: {type: integer, nullable: true, references: team.id, on_delete: set_null}
      made:    {type: timestamptz, auto: created_at}
      changed: {type: timestamp, auto: updated_at}
      gone:    {type: timestamptz, nullable: true, auto: deleted_at}
      version: {type: integer, auto: version}
    unique:
      - [lower(login)]
      - {name: one_lead, columns: team_id, where: login = 'lead' OR login = 'boss'}
    indexes:
      - [team_id, -made]
      - {expressions: [login gin_trgm_ops], using: gin}

  team:
    primary_key: id
    columns:
      id:       {type: integer, identity: true}
      name:     {type: text, collate: C, unique: true}
      owner_id: {type: bigint, nullable: true, references: user, on_update: cascade}
      made:     {type: integer, auto: created_at}
      gone:     {type: bigint, auto: deleted_at}

  sales.order:
    primary_key: [shop, number]
    columns:
      shop:     smallint
      number:   integer
      token:    {type: uuid, default_sql: uuid_generate_v4(), unique: true}
      state:    {type: sales.state, default: open}
      price:    {type: "numeric(10,2)", default: -0.50}
      quantity: {type: integer, default: 1}
      total:    {type: numeric, generated: price * quantity}
      due:      {type: date, default_sql: current_date + 30}
      moods:    {type: "mood[]", default: ["it's", 'a\b']}
      extra:    {type: jsonb, default: {a: [1, "it's"]}}

  'Line "item"':
    columns:
      shop:   smallint
      number: integer
      a b:    {type: text, default: "'; DROP TABLE team; --"}
    unique: {name: line_once, columns: [shop, number, a b]}
    foreign_keys:
      - {columns: [shop, number], references: sales.order, on_delete: cascade}

  rule:
    columns:
      text:   {type: text, nullable: true, required: true}
      bytes:  {type: bytea, nullable: true, required: true}
      tags:   {type: "text[]", nullable: true, required: true}
      whole:  {type: bigint, nullable: true, min: -9223372036854775807, max: 5}
      real:   {type: real, nullable: true, min: -0.1, max: 0.1}
      word:   {type: varchar(9), nullable: true, min_length: 2, max_length: 3}
      digits: {type: text, nullable: true, pattern: '^\d+$'}
      size:   {type: citext, nullable: true, one_of: [S, "it's"]}
      level:  {type: smallint, nullable: true, one_of: [-1, 2]}
      mood:   {type: mood, nullable: true, one_of: sad}

  report.busy_user:
    view: true
    primary_key: id
    columns:
      id: {type: bigint, references: user.id}
      path: ltree
