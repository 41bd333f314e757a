# 4CAT's tables for other platforms share `id`, `body` and `author`, but none of `known_by`.
name: 4CAT
known_by: [is_quote_tweet, is_retweet, retweeted_user, retweet_count]
missing: [REDACTED]
columns:
  id: id
  url: link
  created_at: [unix_timestamp, timestamp]
  text: body
  lang: language_guess
  source: source
  sensitive: possibly_sensitive
  conversation_id: thread_id
  likes: like_count
  retweets: retweet_count
  replies: reply_count
  quotes: quote_count
  views: impression_count
  links.unordered: urls
  media.url: images
  videos: videos
  place.name: place_name
  place.lon_lat: long_lat
  reply_to.author.handle: [replied_user, replied_author, reply_to]
  quote_of.id: quote_tweet_id
  quote_of.text: quote_body
  quote_of.media.url: quote_images
  quote_of.videos: quote_videos
  quote_of.author.handle: [quote_author, quoted_user]
  author.id: author_id
  author.handle: author
  author.name: author_fullname
  author.description: author_bio
  author.location: author_location
  author.avatar: author_avatar_url
  author.banner: author_banner_url
  author.followers: author_followers
  author.following: author_following
when:
  conversation_id: {reply_count: "!-1"}  # in what came from DMI-TCAT, it is the parent
  place.lon_lat: {place_name: ""}  # otherwise it may be just the middle of the place
