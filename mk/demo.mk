# make demo profiles our server under load, and leaves profile.svg.

DEMO_SECONDS ?= 5

.PHONY: demo
demo: all
	@scripts/demo.sh $(dir $(PROGRAM))$(notdir $(PROGRAM)) $(BUILD)/server profile.svg $(DEMO_SECONDS)
