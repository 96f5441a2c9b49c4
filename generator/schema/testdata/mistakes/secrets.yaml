version: 1
tables:
  account:
    primary_key: digest
    columns:
      token: {type: text, secret: true}
      digest: {type: text, generated: md5(token)}
      prefix: {type: text, generated: 'left("token", 4)', sort: true}
      shown: {type: text, generated: 'left(token, 4)', sort: true, secret: false}
