# `location` is the author's. `time` comes second, as it depends on the server's zone.
name: DMI-TCAT
known_by: [from_user_name, from_user_realname]
columns:
  id: id
  created_at: [created_at, time]
  text: text
  lang: lang
  source: source
  sensitive: possibly_sensitive
  likes: favorite_count
  retweets: retweet_count
  links.url: urls_expanded
  links.short: urls
  links.final: urls_followed
  media.url: media_urls
  media.type: media_type
  place.longitude: [lng, geo_lng]
  place.latitude: [lat, geo_lat]
  reply_to.id: in_reply_to_status_id
  reply_to.author.id: to_user_id
  reply_to.author.handle: to_user_name
  retweet_of.id: retweet_id
  quote_of.id: quoted_status_id
  author.id: from_user_id
  author.handle: from_user_name
  author.name: from_user_realname
  author.description: from_user_description
  author.location: location
  author.website: from_user_url
  author.avatar: from_user_profile_image_url
  author.lang: from_user_lang
  author.created_at: from_user_created_at
  author.verified: from_user_verified
  author.followers: from_user_followercount
  author.following: from_user_friendcount
  author.posts: from_user_tweetcount
  author.likes: from_user_favourites_count
