/* A script: the marks of a command buffer or of a submit, with their labels' texts. */
#include "record/vulkan/layer.h"

#include <stdlib.h>
#include <string.h>

void *ptm_vk_grow(void *items, size_t *capacity, size_t wanted, size_t size) {
    void *grown = realloc(items, 2 * wanted * size);
    if (grown)
        *capacity = 2 * wanted;
    return grown ? grown : items;
}

void ptm_vk_script_clear(ptm_vk_script *script) {
    script->marks.count = script->texts.count = script->timestamps = 0;
    script->untimed = 0;
}

void ptm_vk_script_free(ptm_vk_script *script) {
    free(script->marks.items);
    free(script->texts.items);
}

bool ptm_vk_script_append(ptm_vk_script *script, const ptm_vk_script *more) {
    script->untimed += more->untimed;
    if (!PTM_MAKE_ROOM(&script->marks, more->marks.count) ||
        !PTM_MAKE_ROOM(&script->texts, more->texts.count)) {
        script->untimed += (int64_t)more->timestamps / 2;
        return false;
    }
    for (size_t i = 0; i < more->marks.count; i++) {
        ptm_vk_mark *mark = &script->marks.items[script->marks.count++];
        *mark = more->marks.items[i];
        if (mark->role == PTM_VK_OPEN_LABEL)
            mark->detail += script->texts.count;
    }
    if (more->texts.count)
        memcpy(script->texts.items + script->texts.count, more->texts.items, more->texts.count);
    script->texts.count += more->texts.count;
    script->timestamps += more->timestamps;
    return true;
}

void ptm_vk_script_label(ptm_vk_script *script, const VkDebugUtilsLabelEXT *label_or_end) {
    const char *text = label_or_end && label_or_end->pLabelName ? label_or_end->pLabelName : "";
    size_t size = strlen(text) + 1;
    if (!PTM_MAKE_ROOM(&script->marks, 1) || !PTM_MAKE_ROOM(&script->texts, size))
        return;
    script->marks.items[script->marks.count++] = (ptm_vk_mark){
        label_or_end ? PTM_VK_OPEN_LABEL : PTM_VK_CLOSE_LABEL, .detail = script->texts.count};
    memcpy(script->texts.items + script->texts.count, text, size);
    script->texts.count += size;
}
