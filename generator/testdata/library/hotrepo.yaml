# One table of each shape: captured, with a composite key, without a key, and a view.
version: 1
package: library
rest: false

enums:
  binding: [paper, hard cover]

tables:
  books:
    model: Book
    primary_key: isbn
    cache: {capture: true, expire_at: 03:00 Europe/Paris}
    columns:
      isbn:    char(13)
      binding: {type: binding, default: paper, filter: in}
      price:   {type: "numeric(6,2)", nullable: true, min: 0, sort: true}
      tags:    {type: "text[]", default: [], filter: contains}
      secret:  {type: uuid, hidden: true, unique: true}
      version: {type: integer, auto: version}
  copies:
    model: Copy
    primary_key: [isbn, number]
    columns:
      isbn:   {type: char(13), references: books.isbn, on_delete: cascade, on_update: cascade}
      number: smallint
      shelf:  {type: text, scope: true}
  visits:
    model: Visit
    columns:
      day: date
  totals:
    model: Total
    view: true
    columns:
      copies: bigint
