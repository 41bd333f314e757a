"""Builds small invented pages in the markup that Twitter's site had from 2017 to 2020."""

import json
from html import escape


def page_tweet(
    id=1100000000000000001,
    text="Hello from a page",
    *,
    handle="ada",
    user_id=11,
    name="Ada",
    protected=False,
    likes=0,
    photo=None,
    html=None,
    inside="",
    classes="js-stream-tweet",
    **data,
):
    """Returns one tweet. `html` replaces the text, and `data` adds `data-` attributes."""
    data = {
        "tweet_id": id,
        "item_id": id,
        "permalink_path": f"/{handle}/status/{id}",
        "conversation_id": id,
        "screen_name": handle,
        "name": name,
        "user_id": user_id,
        **({"protected": "true"} if protected else {}),
        **data,
    }
    attributes = " ".join(f'data-{k.replace("_", "-")}="{escape(str(v))}"' for k, v in data.items())
    if photo:
        inside += f"""<div class="AdaptiveMedia"><div data-image-url="{photo}"
          class="AdaptiveMedia-photoContainer js-adaptive-photo">
          <img src="{photo}" alt=""></div></div>"""
    return f"""<div class="tweet {classes}" {attributes}><div class="content">
      <div class="stream-item-header"><a class="account-group" href="/{handle}">
        <img class="avatar js-action-profile-avatar" alt=""
          src="https://pbs.twimg.com/profile_images/{user_id}/face_bigger.jpg">
        <strong class="fullname">{escape(name)}</strong><span class="UserBadges"></span></a></div>
      <div class="js-tweet-text-container">
        <p class="TweetTextSize js-tweet-text tweet-text" lang="en">{html or escape(text)}</p></div>
      {inside}
      <div class="stream-item-footer"><span class="ProfileTweet-action--favorite">
        <span class="ProfileTweet-actionCount" data-tweet-stat-count="{likes}"></span></span></div>
    </div></div>"""


def stream_items(tweets):
    return "".join(f'<li class="js-stream-item stream-item">{each}</li>' for each in tweets)


def web_page(body, url=None, *, head=""):
    canonical = f'<link rel="canonical" href="{url}">' if url else ""
    return f"""<!DOCTYPE html><html lang="en"><head><meta charset="utf-8"><title>Twitter</title>
      {canonical}{head}</head><body>{body}</body></html>""".encode()


def status_page(id=1100000000000000001, text="Hello from a page", *, above=(), below=(), **tweet):
    """Returns a tweet's page. `above` is the thread that it answers, and `below` its replies."""
    conversations = "".join(
        f'<li class="ThreadedConversation--loneTweet"><ol>{stream_items([each])}</ol></li>'
        for each in below
    )
    if above:
        tweet = {"is_reply_to": "true", "has_parent_tweet": "true", **tweet}
    return web_page(
        f"""<div class="permalink">
        <div id="ancestors" class="permalink-in-reply-tos"><ol>{stream_items(above)}</ol></div>
        <div class="permalink-tweet-container">
          {page_tweet(id, text, classes="permalink-tweet", **tweet)}</div>
        <div id="descendants" class="replies-to"><ol class="stream-items">{conversations}</ol></div>
        </div>""",
        f"https://twitter.com/{tweet.get('handle', 'ada')}/status/{id}",
    )


def profile_page(
    tweets=(), *, handle="ada", user_id=11, name="Ada", bio="", followers=0, protected=False
):
    lock = '<span class="Icon Icon--protected"></span>' if protected else ""
    return web_page(
        f"""<div class="ProfileNav" data-user-id="{user_id}"><ul>
          <li class="ProfileNav-item ProfileNav-item--followers"><a data-nav="followers">
            <span class="ProfileNav-value" data-count="{followers}">many</span></a></li></ul></div>
        <div class="ProfileHeaderCard">
          <h1 class="ProfileHeaderCard-name"><a class="ProfileHeaderCard-nameLink"
            href="/{handle}">{escape(name)}</a>
            <span class="ProfileHeaderCard-badges">{lock}</span></h1>
          <h2><a class="ProfileHeaderCard-screennameLink" href="/{handle}">@<b>{handle}</b></a></h2>
          <p class="ProfileHeaderCard-bio">{escape(bio)}</p></div>
        <div id="timeline"><ol class="stream-items">{stream_items(tweets)}</ol></div>""",
        f"https://twitter.com/{handle}",
    )


def scrolled(tweets):
    """Returns the JSON that a timeline loads on scrolling."""
    return json.dumps({"has_more_items": False, "items_html": stream_items(tweets)}).encode()


def login_wall():
    return web_page('<form action="/sessions"><input name="session[password]"></form>')
