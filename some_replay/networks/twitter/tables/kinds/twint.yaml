# Until late 2020 a retweet's row is the original, and `retweet_id` and `user_rt` are the retweet's
# id and author. Since then the row is the retweet, and they are the original's id and text.
# `source`, `near` and `geo` repeat the search, and `timezone` is that of the day of collection.
name: twint
known_by: [likes_count, retweets_count, replies_count, nlikes, user_rt, quote_url]
escapes: [html, spaces]
timezone: unknown
columns:
  id: id
  url: link
  created_at: [created_at, date]
  time: time
  text: tweet
  lang: language
  conversation_id: conversation_id
  likes: [likes_count, nlikes]
  retweets: [retweets_count, nretweets]
  replies: [replies_count, nreplies]
  links.url: urls
  mentions.handle: mentions.screen_name
  mentions.id: mentions.id
  media.url: photos
  videos: thumbnail
  place.name: place
  place.lat_lon: place.coordinates
  retweet_of.id: retweet_id
  retweet_of.created_at: retweet_date
  retweet_of.text: user_rt
  retweet_of.author.id: user_rt_id
  retweeted_by.id: retweet_id
  retweeted_by.created_at: retweet_date
  retweeted_by.author.id: user_rt_id
  retweeted_by.author.handle: user_rt
  quote_of.url: quote_url
  author.id: [user_id_str, user_id]
  author.handle: username
  author.name: name
when:
  retweet_of: {tweet: "RT @*"}
  retweeted_by: {tweet: "!RT @*"}
  videos: {thumbnail: "*_video_thumb/*"}
