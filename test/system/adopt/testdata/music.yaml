# Four of Chinook's tables, as someone would write them: without capture.
version: 1
package: store

tables:
  artist:
    primary_key: artist_id
    order: name
    columns:
      artist_id: integer
      name:      {type: varchar(120), nullable: true, filter: [eq, prefix, contains], sort: true}

  album:
    primary_key: album_id
    columns:
      album_id:  integer
      title:     {type: varchar(160), filter: prefix, sort: true}
      artist_id: {type: integer, references: artist.artist_id, scope: true}

  track:
    primary_key: track_id
    columns:
      track_id:      integer
      name:          {type: varchar(200), filter: contains, sort: true}
      album_id:      {type: integer, nullable: true, references: album.album_id, filter: in, scope: true}
      media_type_id: integer
      genre_id:      {type: integer, nullable: true, filter: eq}
      composer:      {type: varchar(220), nullable: true, filter: eq, sort: true}
      milliseconds:  {type: integer, filter: [gte, lt], sort: true}
      bytes:         {type: integer, nullable: true}
      unit_price:    {type: "numeric(10,2)", filter: gte, sort: true}

  playlist_track:
    primary_key: [playlist_id, track_id]
    columns:
      playlist_id: {type: integer, scope: true}
      track_id:    {type: integer, references: track.track_id, scope: true}
