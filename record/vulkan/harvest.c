/* Turns finished submits into events. A label may open in one command buffer and close in another,
 * so its nesting is followed here, for each queue. It lasts as long as the work inside it. */
#include "record/vulkan/layer.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_SIZE = 48 };

typedef struct harvest {
    ptm_vk_queue *queue;
    const ptm_vk_readback *readback;
    const ptm_vk_mark *begun; /* the work whose end comes next, or NULL */
    uint64_t begun_ticks;
    size_t begun_depth; /* of the labels that have been open ever since */
    unsigned passes_of_shape[PTM_VK_SHAPES];
    char name[NAME_SIZE];
    uint64_t named_shader; /* whose name that is, or 0 */
    int64_t invalid, untimed;
} harvest;

static size_t kept_depth(size_t depth) {
    return depth < PTM_VK_DEEPEST_LABEL ? depth : PTM_VK_DEEPEST_LABEL;
}

static void open_label(ptm_vk_queue *queue, const char *text) {
    if (queue->label_depth++ < PTM_VK_DEEPEST_LABEL)
        queue->labels[queue->label_depth - 1] = (ptm_vk_label){.name = strdup(text)};
}

static void close_label(ptm_vk_queue *queue) {
    if (!queue->label_depth || --queue->label_depth >= PTM_VK_DEEPEST_LABEL)
        return;
    ptm_vk_label *label = &queue->labels[queue->label_depth];
    if (label->range.key)
        ptm_post_range(&label->range, label->name ? label->name : "");
    free(label->name);
}

/* Returns the key of the innermost label, or 0. */
static int64_t stretch_labels(const harvest *job, int64_t start, int64_t end) {
    int64_t key = 0;
    for (size_t i = 0; i < kept_depth(job->begun_depth); i++) {
        ptm_range *range = &job->queue->labels[i].range;
        if (!range->key)
            *range = (ptm_range){.track = job->queue->track,
                                 .start = start,
                                 .key = ptm_session_next_id(),
                                 .parent = key ? key : job->readback->parent};
        range->end = end;
        key = range->key;
    }
    return key;
}

/* Passes are numbered among those of their shape in one submit, so that a new shadow pass does not
 * rename the others. */
static void name_pass(harvest *job, uint64_t shape) {
    static const char *const words[] = {"render", "depth", "colour", "colour+depth"};
    char count[8] = "";
    if (shape / 2 > 1)
        snprintf(count, sizeof count, "%u-", (unsigned)(shape % PTM_VK_SHAPES / 2));
    snprintf(job->name, sizeof job->name, "%s%s pass %u", count,
             words[(shape > 1 ? 2 : 0) + shape % 2], ++job->passes_of_shape[shape]);
    job->named_shader = 0;
}

static const char *name_of(harvest *job, const ptm_vk_mark *mark) {
    size_t depth = kept_depth(job->begun_depth);
    const char *label = depth ? job->queue->labels[depth - 1].name : NULL;
    if (label && *label && mark->role <= PTM_VK_DISPATCH)
        return label;
    if (mark->name)
        return mark->name;
    if (mark->role == PTM_VK_PASS) {
        name_pass(job, mark->detail);
    } else if (!mark->detail) {
        return "dispatch";
    } else if (job->named_shader != mark->detail) {
        snprintf(job->name, sizeof job->name, "dispatch_%08x", (unsigned)mark->detail);
        job->named_shader = mark->detail;
    }
    return job->name;
}

static void end_work(harvest *job, uint64_t ticks) {
    static const char *const kinds[] = {"pass", "kernel", "copy", "fill"};
    const ptm_vk_mark *mark = job->begun;
    ptm_counter_clock *clock = &job->queue->device->clock;
    job->begun = NULL;
    if (!mark || !job->readback->link)
        return;
    ptm_work work = {kinds[mark->role],
                     .track = job->queue->track,
                     .duration = ptm_ticks_between(clock->mask, job->begun_ticks, ticks),
                     .link = job->readback->link,
                     .bytes = mark->role >= PTM_VK_COPY ? (int64_t)mark->detail : 0,
                     .grid = {mark->grid[0], mark->grid[1], mark->grid[2]}};
    if (!job->begun_ticks || !ticks || work.duration < 0) {
        job->invalid++;
        return;
    }
    uint64_t start = ptm_counter_extend(clock, job->begun_ticks, job->readback->submitted_ns);
    work.start = (int64_t)start;
    work.parent = stretch_labels(job, work.start, (int64_t)(start + (uint64_t)work.duration));
    ptm_post_work(&work, name_of(job, mark));
}

static void read_script(ptm_vk_queue *queue, const ptm_vk_readback *readback) {
    const ptm_vk_script *script = &readback->script;
    harvest job = {.queue = queue, .readback = readback};
    size_t timestamp = 0;
    for (size_t i = 0; i < script->marks.count; i++) {
        const ptm_vk_mark *mark = &script->marks.items[i];
        if (mark->role == PTM_VK_OPEN_LABEL) {
            open_label(queue, script->texts.items + mark->detail);
        } else if (mark->role == PTM_VK_CLOSE_LABEL) {
            close_label(queue);
            if (job.begun_depth > queue->label_depth)
                job.begun_depth = queue->label_depth;
        } else if (mark->role == PTM_VK_END) {
            end_work(&job, readback->ticks[timestamp++]);
        } else {
            job.untimed += job.begun != NULL;
            job.begun = mark;
            job.begun_ticks = readback->ticks[timestamp++];
            job.begun_depth = queue->label_depth;
        }
    }
    queue->device->untimed += job.untimed + (job.begun != NULL);
    ptm_post_note("invalid_times", job.invalid, "a Vulkan timestamp was zero, or ran backwards");
}

static ptm_vk_readback *first_running(ptm_vk_queue *queue, bool removes) {
    pthread_mutex_lock(&queue->device->list_lock);
    ptm_vk_readback *first = queue->first_running;
    if (removes)
        queue->first_running = first->next;
    pthread_mutex_unlock(&queue->device->list_lock);
    return first;
}

void ptm_vk_harvest_queue(ptm_vk_queue *queue, bool is_last) {
    ptm_vk_device *device = queue->device;
    /* At the end, our fence may be a moment behind the one that the program waited for. */
    uint64_t patience_ns = is_last ? PTM_LAST_WAIT_NS : 0;
    for (ptm_vk_readback *readback; (readback = first_running(queue, false));) {
        VkResult status = device->vk.GetFenceStatus(device->handle, readback->fence);
        if (status == VK_NOT_READY && patience_ns)
            status =
                device->vk.WaitForFences(device->handle, 1, &readback->fence, VK_TRUE, patience_ns);
        if (status > VK_SUCCESS && !is_last)
            break;
        first_running(queue, true);
        if (status == VK_SUCCESS) {
            read_script(queue, readback);
            ptm_vk_give_back(queue, readback);
        } else {
            device->dropped += readback->link ? (int64_t)readback->script.timestamps / 2 : 0;
            patience_ns = 0;
        }
    }
    while (is_last && queue->label_depth)
        close_label(queue);
}

void ptm_vk_harvest(ptm_vk_device *device, bool is_last) {
    pthread_mutex_lock(&device->harvest_lock);
    for (size_t i = 0; i < device->queues.count; i++)
        ptm_vk_harvest_queue(&device->queues.items[i], is_last);
    ptm_vk_follow_clock(device, is_last);
    pthread_mutex_unlock(&device->harvest_lock);
    ptm_post_note("untimed_work", atomic_exchange(&device->untimed, 0),
                  "as on Vulkan's transfer-only queues, protected queues and device groups");
    ptm_post_note("dropped_records", atomic_exchange(&device->dropped, 0),
                  "Vulkan work had not finished at the end, or too many submits were in flight");
}
