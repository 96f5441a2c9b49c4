version: 1
package: my-store
enums:
  blood: [A+, A-]
tables:
  user:
    columns:
      user_id: bigint
      userId:  bigint
      name:    {type: text, field: name}
      "a\nb":  {type: text, min: 1}
      a_name_that_is_longer_than_the_63_bytes_that_postgresql_would_keep: text
  User:
    columns: {id: bigint}
  a.b.c:
    columns: {id: bigint}
  blood:
    model: Donation
    columns: {id: bigint}
