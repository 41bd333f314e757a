"""Who is in the demo, and their small talk."""

from some_replay.demo.tweets import Json, user

ARTICLE = "https://gazette.skarholm.example/2022/last-ferry"
FIRST_ID = 9_000_000_000_000_000  # far from any id that Twitter gave to an account


def _islander(number: int, handle: str, name: str, bio: str, followers: int) -> Json:
    account_id = FIRST_ID + number
    return user(
        account_id,
        handle,
        name=name,
        description=bio,
        location="Skarholm",
        followers_count=followers,
        friends_count=90 + 37 * number,
        statuses_count=400 + 211 * number,
        profile_banner_url=f"https://pbs.twimg.com/profile_banners/{account_id}/1640000000",
    )


FERRY = _islander(
    1, "SkarholmFerry", "M/F Terne ⛴", "Skarholm to the mainland, 14 times a day since 1962.", 4210
) | {"verified": True}
MUSEUM = {
    "screen_name": "TerneMuseum",
    "name": "Terne Museum Ship",
    "description": "Sixty years a ferry, now moored for good. Open daily. Café on the car deck.",
}
GAZETTE = _islander(
    2, "SkarholmGazette", "Skarholm Gazette", "The island's paper. Tips to @ansa_writes.", 8930
) | {"verified": True, "url": "https://gazette.skarholm.example/"}
INGRID = _islander(
    3, "ingrid_at_sea", "Ingrid Vester", "Captain of @SkarholmFerry. Tea, black.", 1875
)
OTTO = _islander(
    4, "otto_lens", "Otto Brandvik 📷", "Up before the gulls. #Skarholm in pictures.", 3120
)
ANSA = _islander(5, "ansa_writes", "Ansa Koivu", "Reporter, @SkarholmGazette.", 960)
BAKERY = _islander(6, "quaysidebuns", "Quayside Buns", "Cardamom & coffee from 05:30.", 640)
YUKI = _islander(7, "yuki_shimatabi", "ゆき🌊島旅", "小さな島をめぐる旅の記録。", 2280)
LAYLA = _islander(8, "layla_bridges", "ليلى منصور", "مهندسة جسور · Bridge engineer", 1430)
BIRDS = _islander(9, "skarholm_birds", "Skarholm Bird Station", "We count so you need not.", 770)
MADS = _islander(10, "mads_paa_oeen", "Mads Møller", "Pendler. Far. Vinterbader.", 215)

EVERYONE = (FERRY, GAZETTE, INGRID, OTTO, ANSA, BAKERY, YUKI, LAYLA, BIRDS, MADS)

# Author, language, and a sentence in two halves, each picked at random.
SMALL_TALK = (
    (
        FERRY,
        "en",
        ("Calm water today.", "Fog in the sound.", "Strong westerly.", "Seals off the pier!"),
        ("All departures on time. #Skarholm", "Expect ten minutes' delay.", "Bicycles go free."),
    ),
    (
        BAKERY,
        "en",
        ("Cardamom buns are out.", "Rye is cooling.", "Rhubarb tarts today.", "Coffee is on."),
        ("Get them before the ferry crowd.", "Café opens at six. #Skarholm", "Crew eat free ☕"),
    ),
    (
        BIRDS,
        "en",
        ("Forty terns", "A lone osprey", "Two hundred eiders", "The year's first swallows"),
        ("over the north point. #birding", "under the new bridge. #SkarholmBridge", "at dawn."),
    ),
    (
        MADS,
        "da",
        ("Nåede færgen med ti sekunder.", "Morgenbad i otte grader.", "Kaffe på dækket."),
        ("Det kommer jeg til at savne. #LastFerry", "Sådan skal dagen begynde.", "Godmorgen!"),
    ),
    (
        LAYLA,
        "en",
        ("Another deck section is in.", "Load test passed.", "Cables tensioned.", "Lights work."),
        ("On schedule. #SkarholmBridge", "Proud of this crew.", "@SkarholmFerry waved at us."),
    ),
    (
        YUKI,
        "ja",
        ("朝のフェリーに乗りました。", "灯台まで歩きました。", "港のパン屋さんが最高。"),
        ("海がとても静か。 #島旅", "また来たいです🌊", "カモメがついてくる。 #Skarholm"),
    ),
    (
        ANSA,
        "en",
        ("Council meets tonight.", "Back from the harbour office.", "Reading old logbooks."),
        ("More in Friday's paper.", "Send me your ferry stories! #LastFerry", "So many questions."),
    ),
)
