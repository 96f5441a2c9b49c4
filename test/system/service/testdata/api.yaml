version: 1
package: http # which the scaffold imports too

enums:
  mood: [sad, glad]
  odd: ["a,b", "no", {label: "", field: Empty}]

tables:
  hotword:
    model: HotWord
    primary_key: id
    order: [-sort]
    columns:
      id:          {type: bigint, identity: true, min: 1, filter: in}
      title:       {type: varchar(10), unique: true, required: true, filter: [eq, prefix]}
      sort:        {type: integer, default: 0, min: 0, sort: true}
      is_show:     {type: smallint, default: 1, filter: eq}
      searches:    {type: bigint, default: 0, min: 0, counter: true}
      rank:        {type: integer, default: 0, readonly: true, counter: true}
      version:     {type: integer, auto: version}
      create_uid:  {type: bigint, auto: created_by}
      create_time: {type: timestamptz, auto: created_at, filter: gte}
      update_uid:  {type: uuid, auto: updated_by}

  line:
    primary_key: [word_id, name]
    columns:
      word_id: {type: bigint, references: hotword.id}
      name:    text
      amount:  {type: integer, min: 1}
      author:  {type: text, auto: created_by}

  account:
    primary_key: id
    order: [pin]
    columns:
      id:    {type: integer, identity: true}
      name:  {type: text, sort: true}
      pin:   {type: text, hidden: true, unique: true, filter: eq, sort: true}
      salt:  {type: integer, hidden: true, readonly: true, default: 7}
      tries: {type: integer, hidden: true, default: 0, counter: true}
      stamp: {type: integer, hidden: true, auto: version}

  session:
    primary_key: secret
    columns:
      secret: {type: text, hidden: true}
      note:   {type: text, sort: true}

  sample:
    primary_key: id
    columns:
      id:       {type: integer, identity: true}
      float:    {type: double precision, nullable: true, filter: [eq, is_null]}
      price:    {type: "numeric(6,2)", nullable: true, min: 0, filter: gte}
      flag:     {type: boolean, nullable: true, filter: ne}
      text:     {type: text, nullable: true, filter: [eq, in, contains]}
      code:     {type: text, nullable: true, one_of: [a, "on"], pattern: "^[a-z]+$"}
      stamp:    {type: timestamp, nullable: true, filter: eq}
      day:      {type: date, nullable: true, filter: eq}
      clock:    {type: time, nullable: true, filter: eq}
      span:     {type: interval, nullable: true}
      uuid:     {type: uuid, nullable: true, filter: in}
      bytes:    {type: bytea, nullable: true, filter: eq}
      document: {type: jsonb, nullable: true, filter: eq}
      address:  {type: inet, nullable: true, filter: eq}
      mood:     {type: mood, nullable: true, filter: in}
      odd:      {type: odd, nullable: true, filter: in}
      moods:    {type: "mood[]", nullable: true, filter: contains}
      words:    {type: tsvector, nullable: true, filter: eq}
      range:    {type: int4range, nullable: true, filter: eq}
      wait:     {type: interval, nullable: true, go_type: time.Duration}

  event: # no key
    columns:
      text: text

  totals:
    view: true
    primary_key: is_show
    columns:
      is_show: smallint
      count:   bigint

  # Names that the scaffold, its routes or its parameters use themselves.
  healthz: {model: Core, primary_key: id, columns: {id: integer}}
  service: {primary_key: id, columns: {id: integer}}
  actor: {primary_key: id, columns: {id: integer}}
  user_name: {primary_key: id, columns: {id: integer}}
  actor_test: {model: Username, primary_key: id, columns: {id: {type: integer, hidden: true}}}
  "a {b}/\"表\"%":
    model: Ünï
    primary_key: [type, "x y"]
    columns:
      type:       integer
      x y:        integer
      order:      {type: integer, filter: eq, sort: true}
      page:       {type: integer, filter: [eq, gt], counter: true}
      page_gt:    {type: integer, field: Other, filter: eq}
      page_by:    {type: integer, field: Another}
      "a\",b":    {type: integer, field: Quoted, sort: true}
