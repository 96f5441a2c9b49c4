version: 1
package: store
tables:
  teams:
    primary_key: slug
    columns:
      slug: text
      name: {type: text, unique: true, sort: true}
      motto: text
      deleted_at: {type: timestamptz, nullable: true, auto: deleted_at}
  members:
    primary_key: id
    cache: {capture: true}
    columns:
      id: {type: bigint, identity: true}
      team: {type: text, references: teams.slug, on_delete: cascade, on_update: cascade, scope: true}
      updated_at: {type: timestamptz, auto: updated_at, sort: true}
  notes:
    primary_key: id
    columns:
      id: {type: bigint, identity: true}
      member_id: {type: bigint, references: members.id, on_delete: cascade}
  tags:
    primary_key: name
    columns:
      name: citext
  days:
    primary_key: day
    columns:
      day: {type: date, go_type: sql.NullTime}
  'a "log" <b>]':
    model: Log
    columns:
      line: text
