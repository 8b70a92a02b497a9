"""Words that mean much the same to the model of an article.

Training gives each family one weight, and each word its own on top. So a word that its pages lack is still known.
"""

_NAMES = {
    "furniture": """nav navigation navbar menu footer sidebar breadcrumb breadcrumbs masthead topbar toolbar pagination
        pager cookie cookies consent gdpr newsletter subscribe subscription signup popup modal share sharing sharedaddy
        social related recommended trending popular promo sponsored ad ads advert advertisement banner comments comment
        commentlist respond reply disqus copyright colophon noprint widget teaser teasers paywall cta tags tag next prev
        previous more outbrain taboola donate disclaimer disclosure legal undisplayed kommentar kommentare werbung
        anzeige publicidad relacionadas comentarios""",
    "caption": """caption captions credit credits figcaption <figcaption> <figure> figure image img photo picture media
        gallery slideshow slide video bild foto source legend legende""",
    "byline": """author authors bio byline meta metadata postmetadata date time timestamp published dateline posted
        autor about profile""",
    "body": """article body content entry post story text main prose paragraph rte richtext copy inhalt artikel articulo
        cuerpo texte contenu""",
    "lead": """lead intro standfirst summary dek deck excerpt abstract subtitle subhead description vorspann bajada
        chapo lede""",
}
_TEXT = {
    "appeal": """subscribe subscribers subscription subscribe. newsletter newsletter. newsletter, newsletters sign
        signup click follow donate register login log inbox inbox. abonnieren abonniere abonnement abo anmelden
        registrieren klicken klicke folgen folge spenden suscríbete suscribite suscripción síguenos regístrate
        abonnez-vous inscrivez-vous iscriviti assine facebook twitter instagram whatsapp telegram share teilen compartir
        partager cookies javascript browser""",
    "pointer": """read: also: more: related: see: watch: lea: lee: lea mira: más: también: además: lesen: auch:
        lesetipp: thema: mehr: weiterlesen lire aussi aussi: leia também: leggi anche: czytaj też: related recommended »
        → >> \u203a""",
    "credit": """photo: photo photos: foto: foto fotos: bild: bilder: titelbild: image: credit: (credit: (photo: (foto:
        (bild: (photo (image: © copyright copyright: quelle: source: fuente: getty images images) reuters afp dpa
        screenshot abbildung rights reserved. reserved vorbehalten vorbehalten. reservados""",
    "filing": """posted filed tags: tagged category categories: comment comments reply kommentar kommentare
        schlagwörter: kategorie: veröffentlicht beitrag published updated aktualisiert publicado comentarios etiquetas:
        autor: author: by von""",
}

# A family's name has a space, which no word has.
NAME_FAMILIES = {word: f"any {family}" for family, words in _NAMES.items() for word in words.split()}
TEXT_FAMILIES = {word: f"any {family}" for family, words in _TEXT.items() for word in words.split()}
