version: 1
package: named
rest: false
queries: queries.sql
tables:
  zone:
    primary_key: id
    columns:
      id:   bigint
      code: {type: text, unique: true}
  org:
    primary_key: id
    columns:
      id:   {type: varchar(4), go_type: OrgID}
      zone: {type: text, nullable: true, references: zone.code, on_update: cascade}
      host: {type: text, nullable: true, generated: id || '.' || zone, unique: true}
  member:
    primary_key: id
    columns:
      id:     bigint
      org_id: {type: varchar(4), go_type: OrgID, tenant: true, references: org.id, on_delete: cascade}
      token:  {type: text, secret: true}
      given:  {type: bigint, nullable: true}
      boss:   {type: bigint, nullable: true, generated: given + 0, references: member.id}
      host:   {type: text, nullable: true, references: org.host, on_update: cascade}
  badge:
    primary_key: code
    cache: false
    columns:
      code:   varchar(8)
      org_id: {type: varchar(4), go_type: OrgID, tenant: true}
      note:   {type: text, nullable: true}
  tier:
    primary_key: id
    repositories: false
    columns:
      id:    bigint
      name:  text
      rank:  integer
      since: {type: date, nullable: true}
  remark:
    primary_key: id
    repositories: false
    columns:
      id:     bigint
      org_id: {type: varchar(4), go_type: OrgID, tenant: true}
      badge:  {type: varchar(8), references: badge.code}
  award:
    primary_key: id
    shared: true
    columns:
      id:    bigint
      badge: {type: char(8), references: badge.code}
  place:
    view: true
    columns:
      code: text
