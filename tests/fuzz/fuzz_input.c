/* Any bytes as a file that may be gzip, UTF-16 or a notebook; and the same bytes, packed. */
#define ZLIB_CONST
#include <zlib.h>

#include "fuzz.h"
#include "import/input.h"

#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

static char *unwrapped(const uint8_t *data, size_t *length)
{
    struct error error;
    char *bytes = calloc(*length + 1, 1);
    REQUIRE(bytes);
    memcpy(bytes, data, *length);
    bytes = input_unwrap(bytes, length, &error);
    if (bytes)
        REQUIRE(bytes[*length] == '\0');
    else
        require_refusal(&error);
    return bytes;
}

static uint8_t *packed(const uint8_t *data, size_t *length)
{
    z_stream stream = {.next_in = data, .avail_in = (uInt)*length};
    REQUIRE(deflateInit2(&stream, 1, Z_DEFLATED, GZIP_WINDOW_BITS, 1, Z_DEFAULT_STRATEGY) == Z_OK);
    stream.avail_out = (uInt)deflateBound(&stream, *length);
    uint8_t *archive = stream.next_out = malloc(stream.avail_out);
    REQUIRE(archive && deflate(&stream, Z_FINISH) == Z_STREAM_END);
    *length = stream.total_out;
    deflateEnd(&stream);
    return archive;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t plain_length = size, archive_length = size;
    uint8_t *archive = packed(data, &archive_length);
    size_t length = archive_length, cut_length = archive_length - 1 - size % (archive_length - 2);
    char *plain = unwrapped(data, &plain_length), *text = unwrapped(archive, &length);

    /* An archive inside an archive is not unpacked. */
    if (size == 0 || data[0] != archive[0])
        REQUIRE(plain ? text && length == plain_length && !memcmp(text, plain, length) : !text);
    REQUIRE(!unwrapped(archive, &cut_length));

    archive[size % archive_length] ^= 0x10;
    free(unwrapped(archive, &archive_length));
    free(archive);
    free(plain);
    free(text);
    return 0;
}
