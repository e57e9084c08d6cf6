/* The pass timer on Vulkan 1.0 or later. It needs no feature. Enable VK_EXT_calibrated_timestamps
 * (or KHR) where the device has it, to put passes on the host's timeline.
 *
 * Creating the timer, and each ptm_timer_end_frame, submit a small command buffer to its queues, so
 * no other thread may use them during those calls. Creation also waits for the first queue. */
#ifndef PASSTIME_TIMER_VULKAN_H
#define PASSTIME_TIMER_VULKAN_H

#include "passtime/timer.h"

#include <vulkan/vulkan_core.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ptm_vulkan_queue {
    VkQueue queue;
    uint32_t family; /* with graphics or compute */
} ptm_vulkan_queue;

typedef struct ptm_vulkan_device {
    size_t size; /* its sizeof */
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    ptm_vulkan_queue queues[PTM_TIMER_MAX_QUEUES];    /* until one is NULL */
    PFN_vkGetInstanceProcAddr get_instance_proc_addr; /* NULL: the system's loader */

    /* 0: the bottom of the pipe, so a pass starts when the work before it has finished. From the
     * top, a pass may include some of that work. Passes always end at the bottom. */
    VkPipelineStageFlagBits start_stage;
    uint32_t reserved; /* 0 */
} ptm_vulkan_device;

/* Sets *out_timer to NULL on failure. */
PTM_TIMER_API ptm_timer_status ptm_vulkan_create(const ptm_vulkan_device *device,
                                                 const ptm_timer_options *options,
                                                 ptm_timer **out_timer);

/* Records a timestamp. `commands` is submitted once, to the first queue, before the frame ends. It
 * must not be inside a multiview render pass, where a timestamp takes several queries. */
PTM_TIMER_API ptm_pass ptm_vulkan_begin(ptm_timer *timer, VkCommandBuffer commands, ptm_name name,
                                        ptm_pass parent);

/* The same for `queues[queue]`. */
PTM_TIMER_API ptm_pass ptm_vulkan_begin_on(ptm_timer *timer, uint32_t queue,
                                           VkCommandBuffer commands, ptm_name name,
                                           ptm_pass parent);

/* `commands` may be a later command buffer of the same queue. */
PTM_TIMER_API ptm_timer_status ptm_vulkan_end(ptm_timer *timer, VkCommandBuffer commands,
                                              ptm_pass pass);

#ifdef __cplusplus
}
#endif

#endif
