# The flame graph's script, page and styles, as bytes for analyzer/flame/assets.c, and their
# lint. Building needs only sed, gzip, base64 and od; node is for the lint.

VIEWER_SOURCE := analyzer/flame/viewer
VIEWER := $(BUILD)/generated/viewer
VIEWER_ASSETS := $(addprefix $(VIEWER)/,picture.css page.css page.xhtml early.js unpack.js \
	script.base64)
VIEWER_MODULES := $(filter-out %/main.js %/early.js %/unpack.js %.config.js, \
	$(sort $(wildcard $(VIEWER_SOURCE)/*.js))) $(VIEWER_SOURCE)/main.js
GENERATED += $(VIEWER_ASSETS:=.bytes)

# Every graph carries these files, so whole-line comments and indentation stay behind.
VIEWER_STRIP := sed -e '\|^ */\*.*\*/$$|d' -e '\|^ */\*\*$$|,\|\*/$$|d' -e '\|^ *//|d' \
	-e 's/^ *//' -e '/^$$/d'

$(filter-out %.base64,$(VIEWER_ASSETS)): $(VIEWER)/%: $(VIEWER_SOURCE)/%
	@mkdir -p $(@D)
	$(VIEWER_STRIP) $^ >$@
$(VIEWER)/page.css: $(VIEWER_SOURCE)/details.css $(VIEWER_SOURCE)/timeline.css

# An SVG cannot hold modules, so they become one block. Their top-level names must all differ, an
# import must be one line, and only main.js may use another module while it loads.
$(VIEWER)/script.js: $(VIEWER_MODULES)
	@mkdir -p $(@D)
	{ echo '"use strict"; {'; $(VIEWER_STRIP) -e '/^import /d' -e 's/^export //' $^; echo '}'; } >$@

# unpack.js undoes this.
$(VIEWER)/script.base64: $(VIEWER)/script.js
	gzip -9nc $< | base64 -w0 >$@

$(VIEWER)/%.bytes: $(VIEWER)/%
	{ od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g'; echo 0; } >$@

.PHONY: lint-viewer
lint: lint-viewer
lint-viewer: $(VIEWER_SOURCE)/node_modules/.package-lock.json $(VIEWER)/script.js
	cd $(VIEWER_SOURCE) && node_modules/.bin/eslint --max-warnings 0 . && node_modules/.bin/tsc
	node --check --input-type=commonjs <$(VIEWER)/script.js

$(VIEWER_SOURCE)/node_modules/.package-lock.json: $(wildcard $(VIEWER_SOURCE)/package*.json)
	@$(PACKAGES) install lint-viewer
	cd $(VIEWER_SOURCE) && npm ci --no-audit --no-fund --ignore-scripts
