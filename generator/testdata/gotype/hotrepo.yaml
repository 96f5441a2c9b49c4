version: 1
package: gotype

tables:
  payment:
    primary_key: id
    columns:
      id:       {type: integer, go_type: github.com/hotrepo/hotrepo/generator/testdata/gotype/engine.Serial}
      amount:   {type: bigint, go_type: github.com/hotrepo/hotrepo/generator/testdata/gotype/money.Cents, min: 0, counter: true, filter: gte}
      refund:   {type: bigint, go_type: "*github.com/hotrepo/hotrepo/generator/testdata/gotype/money.Cents", nullable: true}
      currency: {type: text, go_type: github.com/hotrepo/hotrepo/generator/testdata/gotype/money.Currency, unique: true}
      rate:     {type: point, go_type: github.com/hotrepo/hotrepo/generator/testdata/gotype/money.Rate}
      terms:    {type: jsonb, go_type: github.com/hotrepo/hotrepo/generator/testdata/gotype/money.Terms}
      box:      {type: jsonb, go_type: "github.com/hotrepo/hotrepo/generator/testdata/gotype/money.Box[time.Month]"}
      extra:    {type: jsonb, go_type: "map[string]any", nullable: true}
      label:    {type: text, go_type: Label, max_length: 5}
      tries:    {type: smallint, go_type: int}
      fee:      {type: numeric, go_type: float64}
      exact:    {type: numeric, go_type: string}
      delay:    {type: interval, go_type: time.Duration}
      origin:   {type: inet, go_type: netip.Addr}
      due:      {type: date, go_type: pgtype.Date}
      note:     {type: text, go_type: sql.NullString, nullable: true}
      parts:    {type: "integer[]", go_type: "[]int"}
