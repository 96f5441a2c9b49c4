version: 1
tables:
  author:
    primary_key: id
    columns:
      id:    bigint
      name:  text
      email: {type: text, unique: true}
      gone:  {type: timestamptz, nullable: true, auto: deleted_at}
    unique: [id, email]
    indexes:
      - [nam]
      - [upper(name)]
      - [lower(id)]
      - {name: twice, columns: name}
      - {name: twice, columns: email}
      - {where: id > 0}
  book:
    primary_key: id, isbn
    columns:
      id: bigint
      a:  {type: bigint, references: autor.id}
      b:  {type: bigint, references: author.idd}
      c:  {type: text, references: author.name}
      d:  {type: text, references: author.email}
      e:  {type: uuid, references: author}
      f:  {type: bigint, references: author.id, on_delete: delete}
      g:  {type: bigint, on_delete: cascade}
      h:  {type: bigint, references: log}
    foreign_keys:
      - {columns: [a, b], references: author.id}
      - {columns: [a, b], references: [author.id, book.id]}
      - {columns: [a]}
  log:
    cache: {row_ttl: 1h}
    columns: {line: text}
