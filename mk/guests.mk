# make check-guests runs tests/guests under QEMU: on Arm, with a PMU, and on other kernels.
# make check-guests-brief runs only the tests marked `brief`. FLAMERIG_GUESTS names the cache of
# kernels and libraries, which is otherwise ~/.cache/flamerig/guests.

.PHONY: check-guests check-guests-brief
check-guests check-guests-brief:
	@$(PACKAGES) $(if $(PACKAGES_READY),name,install) build guests arm64 amd64 \
		$(if $(filter check-guests,$@),all-guests)
	@$(MAKE) all
	@$(RUN_SUITES) $(@:check-%=%)
