# twscrape's tweets through pandas. It has snscrape's names, but sorts media by type.
name: twscrape
extends: snscrape
known_by: [conversationIdStr, inReplyToTweetIdStr, bookmarkedCount]
columns:
  media.url: media.photos.url
  media.poster: []
  media.alt: []
  media.variants: []
  videos: [media.videos.thumbnailUrl, media.animated.videoUrl]
  videos.variants: media.videos.variants
  retweet_of.media.url: retweetedTweet.media.photos.url
  retweet_of.videos: [retweetedTweet.media.videos.thumbnailUrl, retweetedTweet.media.animated.videoUrl]
  retweet_of.videos.variants: retweetedTweet.media.videos.variants
  quote_of.media.url: quotedTweet.media.photos.url
  quote_of.videos: [quotedTweet.media.videos.thumbnailUrl, quotedTweet.media.animated.videoUrl]
  quote_of.videos.variants: quotedTweet.media.videos.variants
