"""What happens in the demo, as the API would have delivered it."""

import random
from typing import Any

from some_replay import times
from some_replay.demo import cast, crowd
from some_replay.demo.cast import ANSA, BAKERY, FERRY, GAZETTE, INGRID, LAYLA, MADS, OTTO, YUKI
from some_replay.demo.tweets import Json, photo, snowflake, tweet

START = 1_646_092_800  # 1 March 2022
HOUR = 3600
LAST_CROSSING = START + 74 * times.DAY + 17 * HOUR
RENAMED = LAST_CROSSING - HOUR + 2 * times.DAY
END = RENAMED + times.DAY

PHOTOS = {
    "DemoDawn": "The ferry crosses a flat sea under an orange dawn sky.",
    "DemoNoon": "The ferry on blue water, with green hills behind.",
    "DemoDusk": "The ferry passes under the new bridge at dusk.",
    "DemoNight": "The bridge and the ferry by moonlight.",
}


class Story:
    def __init__(self) -> None:
        self._random = random.Random(1962)
        self.tweets: list[tuple[int, Json]] = []
        self._small_talk()
        self._the_news()
        self._the_last_crossing()
        self.regretted = self._post(
            START + 40 * times.DAY, MADS, "Broen er grim. Der, nu er det sagt.", lang="da"
        )
        self._retweets()
        crowd.talk(self._post, START, LAST_CROSSING)
        crowd.campaign(self._post, START + 62 * times.DAY + 13 * HOUR)
        self.tweets.sort(key=lambda entry: entry[0])

    def stream(self) -> list[Json]:
        lines = [{**post, "timestamp_ms": str(moment * 1000)} for moment, post in self.tweets]
        deleted = {"id_str": self.regretted["id_str"], "user_id_str": MADS["id_str"]}
        noticed = str((START + 41 * times.DAY) * 1000)
        return [*lines, {"delete": {"status": deleted, "timestamp_ms": noticed}}]

    def lookups(self) -> list[Json]:
        """Returns the demo's API v2 page, which holds a poll, as only v2 describes those."""
        moment = LAST_CROSSING + 20 * HOUR
        choices = {"A museum ship": 612, "A floating sauna": 288, "Keep her sailing": 431}
        poll = {
            "id": "1",
            "options": [{"label": label, "votes": votes} for label, votes in choices.items()],
            "end_datetime": times.iso(moment + times.DAY),
        }
        post = {
            "id": str(snowflake(moment)),
            "author_id": GAZETTE["id_str"],
            "created_at": times.iso(moment),
            "text": "What should become of the Terne? #LastFerry",
            "lang": "en",
            "attachments": {"poll_ids": ["1"]},
            "public_metrics": {"retweet_count": 18, "reply_count": 44, "like_count": 73},
        }
        twarc = {"retrieved_at": times.iso(END)}
        return [{"data": [post], "includes": {"polls": [poll]}, "__twarc": twarc}]

    def _post(self, moment: int, author: Json, text: str = "", **fields: Any) -> Json:
        days = (moment - START) // times.DAY
        if author["id"] not in crowd.CAMPAIGN_IDS:  # which are too new to have grown
            author = author | {
                "followers_count": author["followers_count"] + days * days // 9,
                "statuses_count": author["statuses_count"] + (moment - START) // (6 * HOUR),
            }
        if author["id"] == FERRY["id"] and moment >= RENAMED:
            author |= cast.MUSEUM
        likes = 0 if "retweet_of" in fields else fields.pop("likes", self._random.randrange(25))
        fields |= {"favorite_count": likes, "retweet_count": likes // 4, "reply_count": likes // 9}
        post = tweet(snowflake(moment, len(self.tweets)), moment, author, text, **fields)
        self.tweets.append((moment, post))
        return post

    def _small_talk(self) -> None:
        for _ in range(190):
            author, lang, openings, endings = self._random.choice(cast.SMALL_TALK)
            day = int(self._random.triangular(0, 74, 70))
            moment = START + day * times.DAY + self._random.randrange(5 * HOUR, 20 * HOUR)
            text = f"{self._random.choice(openings)} {self._random.choice(endings)}"
            self._post(moment, author, text, lang=lang)

    def _the_news(self) -> None:
        moment = START + 30 * times.DAY + 9 * HOUR
        news = self._post(
            moment,
            GAZETTE,
            "It's settled: the bridge opens on 15 May, and @SkarholmFerry makes her last crossing "
            f"the evening before. #SkarholmBridge #LastFerry {cast.ARTICLE}?utm_source=twitter",
            likes=214,
        )
        arabic = "بعد أربع سنوات من العمل، الجسر جاهز. شكراً لكل الفريق! 🌉 #SkarholmBridge"
        self._post(moment + HOUR, LAYLA, arabic, quote_of=news, lang="ar", likes=96)
        pictures = [photo(name, alt) for name, alt in PHOTOS.items()]
        self._post(
            moment + 20 * times.DAY,
            OTTO,
            "One day, four crossings. #Skarholm",
            media=pictures,
            likes=340,
        )
        lost = [photo("DemoNeverFetched", "A tray of cardamom buns shaped like little boats.")]
        self._post(moment + 43 * times.DAY, BAKERY, "Ferry buns, this week only!", media=lost)

    def _the_last_crossing(self) -> None:
        moment = LAST_CROSSING
        thread = [
            self._post(
                moment,
                INGRID,
                "Tonight I take the Terne across for the last time. Thirty-one years, and about "
                "90,000 crossings. A few things I learned on the way 🧵 #LastFerry",
                media=[photo("DemoDawn", PHOTOS["DemoDawn"])],
                place={"full_name": "Skarholm Harbour"},
                likes=1284,
            )
        ]
        self.farewell = thread[0]
        for minutes, text in enumerate(
            (
                "1. Always wait for someone who is running. Nobody remembers a punctual ferry.",
                "2. Fog lifts. It has never once failed to.",
                "3. Twenty minutes is just long enough to make up after a quarrel. I've seen "
                "hundreds do it. The bridge takes two, so start early.",
            ),
            1,
        ):
            thread.append(
                self._post(moment + 60 * minutes, INGRID, text, reply_to=thread[-1], likes=420)
            )
        thanks = "@ingrid_at_sea I was the one running. Every Tuesday. Thank you, captain ❤️"
        reply = self._post(moment + 900, MADS, thanks, reply_to=thread[0], likes=88)
        self._post(
            moment + 1200, INGRID, "@mads_paa_oeen And most Thursdays.", reply_to=reply, likes=131
        )
        japanese = "@ingrid_at_sea 三十一年間、お疲れさまでした。"
        self._post(moment + 1500, YUKI, japanese, reply_to=thread[0], lang="ja")
        self._post(moment + 2000, ANSA, "Read all of this.", quote_of=thread[0], likes=57)
        self._post(
            RENAMED + HOUR,
            FERRY,
            "You voted, and we listened: the Terne stays in #Skarholm as a museum ship. New name, "
            "same coffee. Come aboard from 1 June!",
            media=[photo("DemoDusk", PHOTOS["DemoDusk"])],
            likes=702,
        )

    def _retweets(self) -> None:
        """Adds retweets, each with its original's counts of that moment, as in the stream."""
        originals = [entry for entry in self.tweets if entry[1]["favorite_count"] > 22]
        for posted, original in originals:
            others = [
                account for account in cast.EVERYONE if account["id"] != original["user"]["id"]
            ]
            times_shared = 6 if original["favorite_count"] > 200 else 1
            for step, account in enumerate(self._random.sample(others, times_shared), 1):
                counts = ("favorite_count", "retweet_count", "reply_count")
                grown = {name: int(original[name] * (1 + step**0.5 / 2)) for name in counts}
                self._post(posted + step * 2 * HOUR, account, retweet_of=original | grown)
