# `make -j2 models` rebuilds the shipped models. docs/training.md says what ASSETS holds.
SEED ?= 0
ASSETS ?= ../shared/assets /usr/share/sweethome3d/furniture
MODELS ?= models
TRAIN = $(BIN)/depthwatch train --seed $(SEED) $(ASSETS:%=--assets %) -o $(MODELS)/$(@:model-%=%).onnx
MODEL_TARGETS := model-heads model-mounds model-carvalho model-volkhardt

.PHONY: $(MODEL_TARGETS)
models: $(MODEL_TARGETS)
$(MODEL_TARGETS): .venv/nets.installed

model-heads:
	$(TRAIN) --job people --classifier net --rooms 6500 --set threshold=0.82
model-mounds:
	$(TRAIN) --job fallen --classifier net --rooms 7500 --set threshold=0.85
model-carvalho:
	$(TRAIN) --job people --descriptor f1 --classifier forest --rooms 400
model-volkhardt:
	$(TRAIN) --job fallen --descriptor hlsn --classifier poly-svm --rooms 400 --set threshold=0.35
