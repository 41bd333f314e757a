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
