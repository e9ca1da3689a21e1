#include "catalogue/catalogue.h"

#include <ctype.h>
#include <stdio.h>

const struct architecture architectures[] = {
#include "architectures.inc"
};

const struct chip chips[] = {
#include "chips.inc"
};

const struct card cards[] = {
#include "cards.inc"
};

const struct memory_type memory_types[] = {
    {"DDR2", 2, 1.2},    {"DDR3", 2, 2.4},   {"DDR3L", 2, 2.4},  {"DDR4", 2, 3.6},
    {"GDDR3", 2, 2.8},   {"GDDR5", 4, 10},   {"GDDR5X", 8, 14},  {"GDDR6", 8, 24},
    {"GDDR6X", 16, 26},  {"GDDR7", 16, 48},  {"HBM", 2, 1.2},    {"HBM2", 2, 2.6},
    {"HBM2e", 2, 3.6},   {"HBM3", 4, 6.6},   {"HBM3e", 4, 10},   {"LPDDR4", 2, 4.3},
    {"LPDDR4X", 2, 4.3}, {"LPDDR5", 8, 6.6}, {"LPDDR5X", 8, 11},
};

const size_t architecture_count = ARRAY_SIZE(architectures);
const size_t chip_count = ARRAY_SIZE(chips);
const size_t card_count = ARRAY_SIZE(cards);
const size_t memory_type_count = ARRAY_SIZE(memory_types);

static bool list_has(const char *cell, char separator, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = cell; at && length && (at = strstr(at, word)); at++)
        if ((at == cell || at[-1] == separator) && (at[length] == separator || at[length] == '\0'))
            return true;
    return false;
}

bool cell_has(const char *cell, const char *word)
{
    return list_has(cell, ' ', word);
}

const struct architecture *architecture_of_capability(const char *capability)
{
    for (size_t i = 0; i < architecture_count; i++)
        if (text_equal(architectures[i].capability, capability))
            return &architectures[i];
    return NULL;
}

const struct architecture *architecture_of_chip(const char *chip)
{
    if (!chip || strlen(chip) < 3)
        return NULL;
    const char prefix[] = {chip[0], chip[1], '\0'};
    for (size_t i = 0; i < architecture_count; i++)
        if (cell_has(architectures[i].chip_prefixes, prefix))
            return &architectures[i];
    return NULL;
}

const struct chip *chip_named(const char *name)
{
    for (size_t i = 0; name && i < chip_count; i++)
        if (list_has(chips[i].names, '|', name))
            return &chips[i];
    return NULL;
}

const struct chip *chip_of_target(const char *text)
{
    for (size_t i = 0; text && i < chip_count; i++) {
        const char *target = chips[i].target;
        if (target && strncasecmp(text, target, strlen(target)) == 0 &&
            !isalnum((unsigned char)text[strlen(target)]))
            return &chips[i];
    }
    return NULL;
}

bool chip_issues_twice(const struct chip *chip)
{
    return chip && chip->fp32 > chip->cores_per_unit;
}

const struct card *card_named(const char *name)
{
    for (size_t i = 0; i < card_count; i++)
        if (text_equal(cards[i].name, name))
            return &cards[i];
    return NULL;
}

const struct memory_type *memory_type_named(const char *name)
{
    for (size_t i = 0; name && i < memory_type_count; i++)
        if (strcasecmp(memory_types[i].name, name) == 0)
            return &memory_types[i];
    return NULL;
}

bool card_is(const struct card *card, const char *trait)
{
    return card && cell_has(card->traits, trait);
}

bool card_doubts(const struct card *card, const char *column)
{
    return card && cell_has(card->unconfirmed, column);
}

/* The "1b81" of "10de:1b81", or NULL if the id is another vendor's. */
static const char *product_id(const struct card *card, const char *pci_id)
{
    const char *prefix = text_equal(card->vendor, VENDOR_NVIDIA) ? "10de:"
                         : text_equal(card->vendor, VENDOR_AMD)  ? "1002:"
                                                                 : "8086:";
    return text_starts(pci_id, prefix) ? pci_id + strlen(prefix) : NULL;
}

/* A row lists "1b81", or "73bf.c1" where the revision decides. */
bool card_has_pci_id(const struct card *card, const char *pci_id, const char *revision)
{
    const char *product = product_id(card, pci_id);
    if (!product)
        return false;
    char revised[16];
    snprintf(revised, sizeof(revised), "%s.%s", product, revision ? revision : "");
    return cell_has(card->pci_ids, product) || cell_has(card->pci_ids, revised);
}

bool card_may_have_pci_id(const struct card *card, const char *pci_id)
{
    const char *product = product_id(card, pci_id);
    return product && card->pci_ids && strlen(product) == strlen("1b81") &&
           strstr(card->pci_ids, product);
}

bool card_is_integrated(const struct card *card)
{
    const struct architecture *architecture = architecture_of_capability(card->capability);
    return card_is(card, TRAIT_INTEGRATED) ||
           (architecture && cell_has(architecture->traits, TRAIT_INTEGRATED));
}

double card_bandwidth(const struct card *card)
{
    return card->pin_gbps * 1e9 * card->bus_bits / 8;
}

const char *card_full_name(struct pool *pool, const struct card *card)
{
    return pool_printf(pool, "%s %s", card->vendor, card->name);
}
