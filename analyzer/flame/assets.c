#include "analyzer/flame/assets.h"

const unsigned char ASSET_PICTURE_STYLE[] = {
#include <viewer/picture.css.bytes>
};

const unsigned char ASSET_PAGE_STYLE[] = {
#include <viewer/page.css.bytes>
};

const unsigned char ASSET_PAGE[] = {
#include <viewer/page.xhtml.bytes>
};

const unsigned char ASSET_EARLY_SCRIPT[] = {
#include <viewer/early.js.bytes>
};

const unsigned char ASSET_UNPACKING_SCRIPT[] = {
#include <viewer/unpack.js.bytes>
};

const unsigned char ASSET_PACKED_SCRIPT[] = {
#include <viewer/script.base64.bytes>
};
