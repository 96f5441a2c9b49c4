version: 1
pakage: store
cache:
  ttl: 5m
  prefix: my app
tables:
  post:
    primary_keys: id
    cache: {prefix: blog}
    columns:
      id:    {type: bigint, primary_key: true}
      title: {type: text, nulable: true, not_null: true}
      body:  {tpye: text}
      kind:  {type:text}
      slug:  {type: text, unique: true, unique: false}
      views: {type: integer, filter: eq, in, max: 10,000}
      score: {type: integer, colour: red, sort: maybe, nullable}
      title: text
  post:
    columns: {id: bigint}
  public.post:
    columns: {id: bigint}
  hotrepo_log:
    fields: {id: bigint}
  empty:
  listed:
    columns:
      - {name: id, type: bigint}
