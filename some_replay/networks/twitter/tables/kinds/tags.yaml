# The Twitter Archiving Google Sheet. `time` is in the sheet's zone.
name: TAGS
known_by: [from_user, from_user_id_str, entities_str]
timezone: unknown
columns:
  id: id_str
  url: status_url
  created_at: [created_at, time]
  text: text
  lang: [lang, iso_language_code]
  source: source
  likes: favorite_count
  retweets: retweet_count
  links.url: entities_str.urls.expanded_url
  links.short: entities_str.urls.url
  mentions.handle: entities_str.user_mentions.screen_name
  mentions.id: entities_str.user_mentions.id_str
  media.url: [entities_str.media.media_url_https, entities_str.media.media_url]
  media.short: entities_str.media.url
  place.lat_lon: geo_coordinates
  reply_to.id: in_reply_to_status_id_str
  reply_to.author.id: [in_reply_to_user_id_str, to_user_id_str]
  reply_to.author.handle: [in_reply_to_screen_name, to_user]
  author.id: from_user_id_str
  author.handle: from_user
  author.location: user_location
  author.avatar: profile_image_url
  author.lang: user_lang
  author.verified: user_verified
  author.followers: user_followers_count
  author.following: user_friends_count
