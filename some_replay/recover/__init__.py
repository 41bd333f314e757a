"""`recover`: fills a collection from another web archive, through its CDX API and raw replay."""
