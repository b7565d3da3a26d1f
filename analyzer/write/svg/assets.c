#include "analyzer/write/svg/assets.h"

const unsigned char ASSET_PICTURE_STYLE[] = {
#include <viewer/picture.css.bytes>
};
