/* Card names as people type them. */
#include "check.h"

#include "catalogue/names.h"
#include "compare/compare.h"

static void typed_names_select_one_card(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1070", "GeForce GTX 1070"},
        {"gtx1070", "GeForce GTX 1070"},
        {"  NVIDIA® GeForce® GTX 1070\r\n", "GeForce GTX 1070"},
        {"gtx-1070", "GeForce GTX 1070"},
        {"GTX\u00a01070", "GeForce GTX 1070"},
        {"1070ti", "GeForce GTX 1070 Ti"},
        {"1070 mobile", "GeForce GTX 1070 Laptop GPU"},
        {"GeForce GTX 1070 with Max-Q Design", "GeForce GTX 1070 Laptop GPU"},
        {"1060", "GeForce GTX 1060 6GB"},
        {"1060 3 GB", "GeForce GTX 1060 3GB"},
        {"3060", "GeForce RTX 3060"},
        {"3060 12gb", "GeForce RTX 3060"},
        {"3060 Ti", "GeForce RTX 3060 Ti"},
        {"4070s", "GeForce RTX 4070 SUPER"},
        {"4070 ti super", "GeForce RTX 4070 Ti SUPER"},
        {"RTX 4090 Founders Edition", "GeForce RTX 4090"},
        {"ASUS ROG Strix GeForce RTX 4090 OC", "GeForce RTX 4090"},
        {"MSI GTX 1070 Gaming X 8G", "GeForce GTX 1070"},
        {"4090d", "GeForce RTX 4090 D"},
        {"k80", "Tesla K80"},
        {"k40", "Tesla K40m"},
        {"c1060", "Tesla C1060"},
        {"titan z", "GeForce GTX TITAN Z"},
        {"gtx titan", "GeForce GTX TITAN"},
        {"titan rtx", "TITAN RTX"},
        {"titan xp", "TITAN Xp"},
        {"h100 sxm", "H100 80GB HBM3"},
        {"H100-SXM5-80GB", "H100 80GB HBM3"},
        {"NVIDIA H100 80GB HBM3", "H100 80GB HBM3"},
        {"h100 pcie", "H100 PCIe"},
        {"h20", "H20"},
        {"h200", "H200"},
        {"a10", "A10"},
        {"a100 sxm 80gb", "A100-SXM4-80GB"},
        {"a100 pcie 40g", "A100-PCIE-40GB"},
        {"t4", "Tesla T4"},
        {"a6000", "RTX A6000"},
        {"6000 ada", "RTX 6000 Ada Generation"},
        {"jetson nano", "Jetson Nano"},
        {"orin nano", "Jetson Orin Nano 8GB"},
        {"dgx spark", "GB10"},
        {"7900xtx", "Radeon RX 7900 XTX"},
        {"7900 xt", "Radeon RX 7900 XT"},
        {"Radeon RX 580 Series", "Radeon RX 580"},
        {"Intel(R) Arc(TM) A770 Graphics", "Arc A770"},
        {"HGX H100 SXM", "H100 80GB HBM3"},
        {"HGX H200", "H200"},
        {"RTX 6000 Pro WS", "RTX PRO 6000 Blackwell Workstation Edition"},
        {"RTX PRO 6000 Max-Q", "RTX PRO 6000 Blackwell Max-Q Workstation Edition"},
        {"RTX 4090D 48GB", "GeForce RTX 4090 D"},
        {"2080ti 22g", "GeForce RTX 2080 Ti"},
        {"GIGABYTE AORUS RTX 5090 AI BOX", "GeForce RTX 5090"},
        {"ROG-STRIX-RTX4090-O24G-GAMING", "GeForce RTX 4090"},
        {"Palit GeForce RTX 4070 Ti SUPER GamingPro White OC 16GB GDDR6X 256-bit PCIe 4.0",
         "GeForce RTX 4070 Ti SUPER"},
        {"XFX Speedster MERC 310 Radeon RX 7900 XTX Black Edition", "Radeon RX 7900 XTX"},
        {"PowerColor Red Devil RX 9070XT 16G", "Radeon RX 9070 XT"},
        {"ASRock Intel Arc B570 Challenger 10GB OC", "Arc B570"},
        {"ASUS RTX 4090 Laptop", "GeForce RTX 4090 Laptop GPU"},
        {"9060 xt 8gb", "Radeon RX 9060 XT 8GB"},
        {"r9700", "Radeon AI PRO R9700"},
        {"vega 56", "Radeon RX Vega 56"},
        {"mi50 32gb", "Instinct MI50 32GB"},
        {"MI300X OAM", "Instinct MI300X"},
        {"gfx90a with 110 compute units", "Instinct MI250X"},
        {"gh200 144gb", "GH200 144G HBM3e"},
        {"gb200", "GB200"},
        {"10de:1b81", "GeForce GTX 1070"},
        {"GP104 [GeForce GTX 1070]", "GeForce GTX 1070"},
    };
    size_t wrong = 0;
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error = {0};
        const struct card *card = card_from_typed(cases[i][0], &error);
        if (card && text_equal(card->name, cases[i][1]))
            continue;
        print_error("'%s' gave: %s\n", cases[i][0], card ? card->name : error.message);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static void others_get_choices_or_suggestions(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"a100", "several", "A100-SXM4-80GB"},
        {"h100", "several", "H100 PCIe"},
        {"v100", "several", "V100-SXM2-32GB"},
        {"1071", "did you mean", "GTX 1070"},
        {"gtx 4090", "did you mean", "RTX 4090"},
        {"titna z", "did you mean", "TITAN Z"},
        {"7800", "did you mean", "7800 XT"},
        {"3060 24gb", "did you mean", "RTX 3060"},
        {"7900", "did you mean", "7900 XT"},
        {"MSI RTX 4090 Ti Suprim", "no card", "--list"},
        {"Zotac RTX 5090 D V2", "no card", "--list"},
        {"gfx90a", "several", "MI210"},
        {"gfx90a 99", "no card", "--list"},
        {"NVIDIA RTX 2000 Ada Gene...", "several", "Laptop"},
        {"10 70", "no card", "--list"},
        {"rtx", "no card", "--list"},
        {"asus", "no card", "--list"},
        {"dual k40", "no card", "--list"},
        {"10de:ffff", "no card", "--list"},
        {"", "no card", "--list"},
        {"toaster", "no card", "--list"},
    };
    for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
        struct error error = {0};
        if (card_from_typed(cases[i][0], &error))
            fail_msg("'%s' selected a card", cases[i][0]);
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.message, cases[i][1]);
        assert_contains(error.message, cases[i][2]);
    }
}

#define NAME_LENGTH(...)                                                                           \
    compare_name_length((const char *[]){__VA_ARGS__}, ARRAY_SIZE(((const char *[]){__VA_ARGS__})))

static void unquoted_words_are_split_into_names(void **state)
{
    (void)state;
    assert_int_equal(NAME_LENGTH("1070", "5060"), 1);
    assert_int_equal(NAME_LENGTH("3060", "ti", "3060"), 2);
    assert_int_equal(NAME_LENGTH("2x", "k40", "k80"), 2);
    assert_int_equal(NAME_LENGTH("k80", "2x", "k40"), 1);
    assert_int_equal(NAME_LENGTH("1070", "gtx", "1080"), 1);
    assert_int_equal(NAME_LENGTH("titan", "rtx", "rtx", "3090"), 2);
    assert_int_equal(NAME_LENGTH("h100", "sxm", "h100", "pcie"), 2);
    assert_int_equal(NAME_LENGTH("GeForce", "GTX", "1070", "GeForce", "RTX", "5060"), 3);
    assert_int_equal(NAME_LENGTH("1070", "run.json"), 1);
    assert_int_equal(NAME_LENGTH("1060", "3", "GB", "1060"), 3);
    assert_int_equal(NAME_LENGTH("4090", "MSI", "RTX", "3090"), 1);
    assert_int_equal(NAME_LENGTH("MSI", "RTX", "3090", "4090"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(typed_names_select_one_card),
        cmocka_unit_test(others_get_choices_or_suggestions),
        cmocka_unit_test(unquoted_words_are_split_into_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
