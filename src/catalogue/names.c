#include "catalogue/names.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/suggest.h"

#define MAX_WORDS 32
#define WORD_BYTES 24
#define NO_MATCH SIZE_MAX
#define MAX_LISTED 12
#define MAX_SUGGESTED 4

/* Drivers put these in a name or leave them out, from one release to the next. */
static const char optional_in_drivers[] =
    "nvidia amd intel r tm geforce tesla radeon graphics series oam";

/* People leave these out without meaning another card. */
static const char brand_words[] =
    "nvidia amd intel geforce tesla quadro gtx rtx gts gt radeon rx instinct arc jetson gpu "
    "generation edition blackwell ai";

/* These may be typed after any name. */
static const char filler_words[] =
    "founders edition fe graphics card series with design gpu r tm oam vram accelerator";

/* Board makers and their product lines, as shops list a card. They change its clocks at most. */
static const char maker_words[] =
    "asus msi evga gigabyte zotac palit gainward pny inno3d galax kfa2 colorful sapphire xfx "
    "powercolor asrock rog strix tuf aorus eagle windforce ventus suprim trio armor ftw ftw3 xc3 "
    "sc amp trinity nitro pulse gaming oc lhr sparkle gunnir acer yeston maxsun biostar "
    "leadtek manli dell hp lenovo hellhound devil speedster merc qick swft";

/* These mean something else unless they follow one of those: "Ventus 2X", but "2x K40". */
static const char maker_suffixes[] = "x z 2x 3x dual twin ultra pro plus 210 309 310 319";

/* In a shop's title, these are passed over with the longer words that no card has. */
static const char shop_words[] = "ai box red ice evo itx rgb btf wb lp dual hdmi dp dvi fan";

/* These make another model: "3060" never means the 3060 Ti, even if that is all there is. */
static const char model_suffixes[] = "ti super xt xtx d gre gme le";

static const struct synonym {
    const char *word, *also;
} synonyms[] = {
    {"laptop", "mobile"}, {"laptop", "notebook"}, {"super", "s"},  {"sxm2", "sxm"},
    {"sxm4", "sxm"},      {"sxm5", "sxm"},        {"sxm6", "sxm"}, {"workstation", "ws"},
    {"server", "s"},      {"server", "se"},
};

struct words {
    char items[MAX_WORDS][WORD_BYTES];
    size_t count;
};

/* Adds the runs of letters and digits, in lower case. Returns false if they do not all fit. */
static bool add_words(struct words *words, const char *text, size_t length)
{
    for (size_t i = 0; i < length;) {
        size_t end = i;
        while (end < length && (unsigned char)text[end] < 0x80 && isalnum(text[end]))
            end++;
        if (end == i) {
            i++;
            continue;
        }
        if (words->count == MAX_WORDS || end - i >= WORD_BYTES)
            return false;
        char *word = words->items[words->count++];
        while (i < end)
            *word++ = (char)tolower(text[i++]);
        *word = '\0';
    }
    return true;
}

/* Steps through a cell of names separated by "|". Start with `*length` at 0. */
static bool next_name(const char **name, size_t *length)
{
    if (!*name || !(*name)[*length])
        return false;
    *name += *length + (*length > 0);
    *length = strcspn(*name, "|");
    return *length > 0;
}

static struct name_key key_of(const char *name, size_t length)
{
    struct name_key key = {0};
    struct words words = {0};
    if (!add_words(&words, name, length))
        return key;
    for (size_t i = 0; i < words.count && !text_equal(words.items[i], "mig"); i++) {
        size_t used = strlen(key.text);
        if (!cell_has(optional_in_drivers, words.items[i]))
            snprintf(key.text + used, sizeof(key.text) - used, "%s", words.items[i]);
    }
    return key;
}

struct name_key name_key(const char *driver_name)
{
    if (!driver_name)
        return (struct name_key){0};

    /* Mesa appends its own account, as in "AMD Radeon RX 6800 (radeonsi, navi21, LLVM 17)". */
    const char *account = strstr(driver_name, " (");
    while (account && strncasecmp(account, " (TM)", strlen(" (TM)")) == 0)
        account = strstr(account + 1, " (");
    bool has_account = account && (strstr(driver_name, "Radeon") || strstr(driver_name, "Intel"));
    struct name_key key =
        key_of(driver_name, has_account ? (size_t)(account - driver_name) : strlen(driver_name));
    key.cut_short = strstr(driver_name, "...") != NULL;
    return key;
}

/* A quick test that rules out most rows: a key keeps every digit of its name. */
static bool has_digits_of(const char *name, size_t length, const char *key)
{
    size_t at = 0;
    for (; *key; key++) {
        if (!isdigit((unsigned char)*key))
            continue;
        while (at < length && !isdigit((unsigned char)name[at]))
            at++;
        if (at == length || name[at++] != *key)
            return false;
    }
    return true;
}

static bool cell_has_key(const char *names, const struct name_key *key)
{
    for (size_t length = 0; next_name(&names, &length);) {
        if (!has_digits_of(names, length, key->text))
            continue;
        struct name_key own = key_of(names, length);
        if (key->cut_short ? text_starts(own.text, key->text) : text_equal(own.text, key->text))
            return true;
    }
    return false;
}

bool card_has_driver_name(const struct card *card, const struct name_key *key)
{
    return key->text[0] && (cell_has_key(card->name, key) || cell_has_key(card->driver_names, key));
}

/* What was typed, run together: "gtx1070" and "GTX 1070" are alike. */
struct query {
    char text[NAME_BYTES];
    bool starts_word[NAME_BYTES];
};

static bool any_card_has_word(const char *word)
{
    for (size_t i = 0; i < ARRAY_SIZE(synonyms); i++)
        if (text_equal(word, synonyms[i].also))
            return true;
    for (const struct card *card = cards; card < cards + card_count; card++)
        if (strcasestr(card->name, word) || (card->aliases && strcasestr(card->aliases, word)))
            return true;
    return cell_has(brand_words, word);
}

static bool is_number(const char *word)
{
    return !word[strspn(word, "0123456789")];
}

/* How many words from `at` on only advertise: "GameRock", "256 bit", "PCIe 4 0", "DLSS 3". */
static size_t shop_phrase_length(const struct words *words, size_t at)
{
    const char *word = words->items[at], *next = at + 1 < words->count ? words->items[at + 1] : "";
    if ((is_number(word) && text_equal(next, "bit")) ||
        (text_equal(word, "sff") && text_equal(next, "ready")))
        return 2;
    if (cell_has("pcie express dlss hdmi dp displayport", word) && isdigit(next[0]) && !next[1]) {
        const char *minor = at + 2 < words->count ? words->items[at + 2] : "";
        return isdigit(minor[0]) && (!minor[1] || text_equal(minor + 1, "a")) ? 3 : 2;
    }
    if (text_equal(word, "black"))
        return at == 0 || !text_equal(words->items[at - 1], "titan");
    if (cell_has(shop_words, word) || fnmatch("*[0-9]bit", word, 0) == 0 ||
        cell_has("x8 x16", word) || (text_equal(word, "pci") && text_equal(next, "express")))
        return 1;
    return strlen(word) > 3 && !strpbrk(word, "0123456789") && !any_card_has_word(word);
}

/* It names a board's maker, and does not run on into the name of a file. */
static bool is_shop_title(const char *typed, const struct words *words)
{
    for (size_t i = 0; i < words->count; i++)
        if (cell_has(maker_words, words->items[i]))
            return fnmatch("*.[a-z]*", typed, 0) != 0 && !strchr(typed, '/');
    return false;
}

static struct query query_of(const char *typed)
{
    struct query query = {0};
    struct words words = {0};
    if (!add_words(&words, typed, strlen(typed)))
        return query;

    size_t length = 0;
    bool from_shop = is_shop_title(typed, &words), after_maker = false;
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        size_t phrase = from_shop ? shop_phrase_length(&words, i) : 0;
        after_maker = phrase || cell_has(maker_words, word) ||
                      (after_maker && cell_has(maker_suffixes, word));
        i += phrase ? phrase - 1 : 0;
        if (after_maker || cell_has(filler_words, word))
            continue;

        /* ASUS writes "O24G" for an overclocked card with 24 GB. */
        word += from_shop && fnmatch("o[0-9]*g", word, 0) == 0;
        size_t word_length = strlen(word);
        if (length + word_length >= NAME_BYTES)
            return (struct query){0};
        query.starts_word[length] = true;
        memcpy(query.text + length, word, word_length);
        length += word_length;
    }
    return query;
}

/* The words of one of a card's names, and after them what else may be typed about it. */
struct vocabulary {
    struct words words;
    size_t name_count;
};

/* The words of the name that were not typed; NO_MATCH if they make it another model. */
static size_t words_left_out(const struct vocabulary *vocabulary, unsigned used)
{
    size_t left_out = 0;
    bool names_model = false;
    for (size_t i = 0; i < vocabulary->name_count; i++) {
        const char *word = vocabulary->words.items[i];
        if (cell_has(brand_words, word))
            continue;
        bool typed = used >> i & 1;
        if (!typed && cell_has(model_suffixes, word))
            left_out += MAX_WORDS;
        left_out += !typed;
        names_model |= typed && !cell_has(model_suffixes, word);
    }
    return names_model ? left_out : NO_MATCH;
}

/* The length of `spelling` if the query has it at `at`, without ending inside a number; else 0. */
static size_t spelled_at(const struct query *query, size_t at, const char *spelling)
{
    if (!text_starts(query->text + at, spelling))
        return 0;
    size_t end = at + strlen(spelling);
    for (size_t i = at + 1; i <= end; i++) {
        bool between_digits = isdigit(query->text[i - 1]) && isdigit(query->text[i]);
        if (between_digits && query->starts_word[i] != (i == end))
            return 0;
    }
    return end - at;
}

static size_t word_at(const struct query *query, size_t at, const char *word)
{
    size_t length = spelled_at(query, at, word);
    for (size_t i = 0; !length && i < ARRAY_SIZE(synonyms); i++)
        if (text_equal(word, synonyms[i].word))
            length = spelled_at(query, at, synonyms[i].also);

    /* "80G" for "80GB". */
    size_t digits = strspn(word, "0123456789");
    if (length || !digits || !text_equal(word + digits, "gb"))
        return length;
    char shorter[WORD_BYTES];
    snprintf(shorter, sizeof(shorter), "%.*s", (int)digits + 1, word);
    return spelled_at(query, at, shorter);
}

/* Spells the rest of the query from unused words, in any order, leaving out as few as it can. */
static size_t fewest_left_out(const struct query *query, size_t at,
                              const struct vocabulary *vocabulary, unsigned used)
{
    if (!query->text[at])
        return words_left_out(vocabulary, used);

    size_t best = NO_MATCH;
    for (size_t i = 0; i < vocabulary->words.count; i++) {
        size_t length = used >> i & 1 ? 0 : word_at(query, at, vocabulary->words.items[i]);
        if (length)
            best = min_size(best, fewest_left_out(query, at + length, vocabulary, used | 1U << i));
    }
    return best;
}

/* A quick test that rules out most rows. */
static bool mentions_model(const struct query *query, const struct words *name)
{
    for (size_t i = 0; i < name->count; i++)
        if (strstr(query->text, name->items[i]) && !cell_has(brand_words, name->items[i]))
            return true;
    return false;
}

static bool is_on_baseboard(const struct card *card)
{
    return card->nvlinks > 0 && card_is(card, TRAIT_NO_DISPLAY) &&
           !card_is(card, TRAIT_NVLINK_BRIDGE);
}

static size_t cell_left_out(const struct card *card, const char *names, const struct query *query)
{
    size_t best = NO_MATCH;
    for (size_t length = 0; next_name(&names, &length);) {
        struct vocabulary vocabulary = {0};
        add_words(&vocabulary.words, names, length);
        if (!mentions_model(query, &vocabulary.words))
            continue;

        vocabulary.name_count = vocabulary.words.count;
        char extras[NAME_BYTES];
        snprintf(extras, sizeof(extras), "%s %s %dgb %dgb %s %s %s", card->vendor,
                 card->memory_type, (int)card->memory_gib,
                 (int)card->memory_gib * (card_is(card, TRAIT_REBUILT) ? 2 : 1),
                 is_on_baseboard(card) ? "hgx dgx sxm" : "",
                 card_is(card, TRAIT_LAPTOP) ? "laptop" : "desktop",
                 card_is(card, TRAIT_NO_DISPLAY) ? "tesla" : "");
        add_words(&vocabulary.words, extras, strlen(extras));
        best = min_size(best, fewest_left_out(query, 0, &vocabulary, 0));
    }
    return best;
}

static size_t card_left_out(const struct card *card, const struct query *query)
{
    return min_size(cell_left_out(card, card->name, query),
                    cell_left_out(card, card->aliases, query));
}

bool name_doubles_memory(const char *typed, const struct card *card)
{
    char size[WORD_BYTES];
    snprintf(size, sizeof(size), "%dg", 2 * (int)card->memory_gib);
    return card_is(card, TRAIT_REBUILT) && strstr(query_of(typed).text, size);
}

const struct card *next_card_fitting(const char *typed, const struct card *after)
{
    struct query query = query_of(typed);
    for (const struct card *card = after ? after + 1 : cards; card < cards + card_count; card++)
        if (card_left_out(card, &query) != NO_MATCH)
            return card;
    return NULL;
}

struct choices {
    const struct card *first;
    size_t count;
    char names[640];
};

static void add_choice(struct choices *choices, const struct card *card)
{
    size_t used = strlen(choices->names);
    if (choices->count++ == 0)
        choices->first = card;
    if (choices->count <= MAX_LISTED + 1)
        snprintf(choices->names + used, sizeof(choices->names) - used, "%s%s", used ? ", " : "",
                 choices->count <= MAX_LISTED ? card->name : "and more");
}

/* A name without its brands, and at most `limit` words of it. */
static struct name_key model_of(const char *name, size_t limit)
{
    struct name_key model = {0};
    struct words words = {0};
    add_words(&words, name, strlen(name));
    for (size_t i = 0; i < words.count && limit > 0; i++) {
        size_t used = strlen(model.text);
        if (cell_has(brand_words, words.items[i]))
            continue;
        snprintf(model.text + used, sizeof(model.text) - used, "%s", words.items[i]);
        limit--;
    }
    return model;
}

bool name_is_only_brands(const char *typed)
{
    struct name_key model = model_of(typed, MAX_WORDS);
    return typed[0] && (!model.text[0] || cell_has(maker_words, model.text));
}

/* Edits count most; among equals, a longer common start and then a shorter name is nearer. */
static size_t name_distance(const struct card *card, const char *typed)
{
    struct name_key wanted = model_of(typed, MAX_WORDS), whole = model_of(card->name, MAX_WORDS);
    struct name_key first = model_of(card->name, 1);
    size_t edits = min_size(
        edit_distance(name_key(typed).text, name_key(card->name).text),
        min_size(edit_distance(wanted.text, whole.text), edit_distance(wanted.text, first.text)));
    if (text_equal(model_of(typed, 1).text, first.text))
        edits = min_size(edits, 1);
    if (edits * 2 > strlen(wanted.text))
        return NO_MATCH;

    size_t common = 0;
    while (wanted.text[common] && wanted.text[common] == whole.text[common])
        common++;
    return (edits * NAME_BYTES + NAME_BYTES - common) * NAME_BYTES + strlen(whole.text);
}

static struct choices nearest_cards(const char *typed)
{
    const struct card *nearest[MAX_SUGGESTED + 1];
    size_t scores[MAX_SUGGESTED + 1], count = 0;
    bool has_words = name_key(typed).text[0];
    for (size_t i = 0; has_words && i < card_count; i++) {
        size_t score = name_distance(&cards[i], typed), place = count;
        if (score == NO_MATCH)
            continue;
        for (; place > 0 && scores[place - 1] > score; place--) {
            scores[place] = scores[place - 1];
            nearest[place] = nearest[place - 1];
        }
        scores[place] = score;
        nearest[place] = &cards[i];
        count = min_size(count + 1, MAX_SUGGESTED);
    }

    struct choices choices = {0};
    for (size_t i = 0; i < count; i++)
        add_choice(&choices, nearest[i]);
    return choices;
}

/* "gfx90a" fits every card of that chip, and "gfx90a 110 CUs" those with so many compute units. */
static struct choices cards_of_target(const char *typed)
{
    const struct chip *chip = chip_of_target(typed);
    const char *rest = chip ? typed + strlen(chip->target) : "";
    double count = (double)strtol(rest + strcspn(rest, "0123456789"), NULL, 10);
    struct choices choices = {0};
    for (const struct card *card = cards; chip && card < cards + card_count; card++)
        if (chip_named(card->chip) == chip &&
            (count == 0 || count == card->sm_count || count == card->sm_count * chip->opencl_units))
            add_choice(&choices, card);
    return choices;
}

const struct card *card_from_typed(const char *typed, struct error *error)
{
    /* lspci writes "GP104 [GeForce GTX 1070]". */
    char bracketed[NAME_BYTES];
    if (sscanf(typed, "%*[^[][%95[^]]", bracketed) == 1)
        typed = bracketed;

    struct query query = query_of(typed);
    struct name_key key = name_key(typed);
    struct choices whole = {0}, partial = {0}, by_driver = cards_of_target(typed);
    for (size_t i = 0; i < card_count; i++) {
        size_t left_out = key.cut_short ? NO_MATCH : card_left_out(&cards[i], &query);
        if (left_out == 0 || card_may_have_pci_id(&cards[i], typed))
            add_choice(&whole, &cards[i]);
        else if (left_out < MAX_WORDS)
            add_choice(&partial, &cards[i]);
        else if (key.cut_short ? card_has_driver_name(&cards[i], &key)
                               : cell_has_key(cards[i].driver_names, &key))
            add_choice(&by_driver, &cards[i]);
    }

    const struct choices *choices = whole.count ? &whole : partial.count ? &partial : &by_driver;
    if (choices->count > 1) {
        fail(error, ERROR_INPUT, "'%.60s' names several cards; choose one of: %s", typed,
             choices->names);
    } else if (choices->count == 0 && error) {
        struct choices nearest = nearest_cards(typed);
        fail(error, ERROR_INPUT,
             "no card in the catalogue is named '%.60s'; %s%s%s'gpugauge spec --list' shows all",
             typed, nearest.count ? "did you mean " : "", nearest.names, nearest.count ? "? " : "");
    }
    return choices->count == 1 ? choices->first : NULL;
}
