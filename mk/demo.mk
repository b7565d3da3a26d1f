# make demo profiles our server under load, and leaves profile.svg. With privilege it goes on to a
# short ladder, in build/demo.

DEMO_SECONDS ?= 3

.PHONY: demo
demo: all
	@scripts/demo.sh $(dir $(PROGRAM))$(notdir $(PROGRAM)) $(BUILD)/server profile.svg \
		$(DEMO_SECONDS) fixtures/plans/demo.ini $(BUILD)/demo
