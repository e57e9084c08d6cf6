#include "stage.h"

#define COLOUR_FORMAT VK_FORMAT_R16G16B16A16_SFLOAT
#define DEPTH_FORMAT VK_FORMAT_D16_UNORM

static image make_image(const device *gpu, VkExtent2D size, bool is_depth) {
    image made;
    VkImageCreateInfo info = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                              .imageType = VK_IMAGE_TYPE_2D,
                              .format = is_depth ? DEPTH_FORMAT : COLOUR_FORMAT,
                              .extent = {size.width, size.height, 1},
                              .mipLevels = 1,
                              .arrayLayers = 1,
                              .samples = VK_SAMPLE_COUNT_1_BIT,
                              .usage = VK_IMAGE_USAGE_SAMPLED_BIT};
    info.usage |= is_depth ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                           : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    CHECK(vkCreateImage(gpu->handle, &info, NULL, &made.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(gpu->handle, made.handle, &needs);
    made.memory = device_allocate(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    CHECK(vkBindImageMemory(gpu->handle, made.handle, made.memory, 0));

    VkImageAspectFlags aspect = is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
    VkImageViewCreateInfo view = {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                  .image = made.handle,
                                  .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                  .format = info.format,
                                  .subresourceRange = {aspect, 0, 1, 0, 1}};
    CHECK(vkCreateImageView(gpu->handle, &view, NULL, &made.view));
    VkFilter filter = is_depth ? VK_FILTER_NEAREST : VK_FILTER_LINEAR;
    VkSamplerCreateInfo sampler = {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                   .magFilter = filter,
                                   .minFilter = filter,
                                   .addressModeU = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE,
                                   .addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE};
    CHECK(vkCreateSampler(gpu->handle, &sampler, NULL, &made.sampler));
    return made;
}

static void destroy_image(const device *gpu, image made) {
    vkDestroySampler(gpu->handle, made.sampler, NULL);
    vkDestroyImageView(gpu->handle, made.view, NULL);
    vkDestroyImage(gpu->handle, made.handle, NULL);
    vkFreeMemory(gpu->handle, made.memory, NULL);
}

static VkAttachmentDescription attachment_of(VkFormat format) {
    return (VkAttachmentDescription){.format = format,
                                     .samples = VK_SAMPLE_COUNT_1_BIT,
                                     .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                     .stencilLoadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                                     .stencilStoreOp = VK_ATTACHMENT_STORE_OP_DONT_CARE,
                                     .finalLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
}

static void make_targets(stage *made, const device *gpu) {
    const stage_plan *plan = &made->plan;
    VkAttachmentDescription attachments[2];
    VkImageView views[2];
    uint32_t count = 0;
    if (plan->has_colour) {
        made->colour = make_image(gpu, plan->size, false);
        views[count] = made->colour.view;
        attachments[count++] = attachment_of(COLOUR_FORMAT);
    }
    VkAttachmentReference colour = {0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
    VkAttachmentReference depth = {count, VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};
    if (plan->has_depth) {
        made->depth = make_image(gpu, plan->size, true);
        views[count] = made->depth.view;
        attachments[count++] = attachment_of(DEPTH_FORMAT);
    }
    VkSubpassDescription subpass = {.colorAttachmentCount = plan->has_colour,
                                    .pColorAttachments = &colour,
                                    .pDepthStencilAttachment = plan->has_depth ? &depth : NULL};

    /* A pass waits for the readers of its last frame, and this frame's readers wait for it. */
    const VkPipelineStageFlags reading =
        VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT;
    const VkPipelineStageFlags drawing = VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT |
                                         VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT |
                                         VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
    const VkAccessFlags writes =
        VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;
    VkSubpassDependency dependencies[] = {
        {VK_SUBPASS_EXTERNAL, 0, reading | drawing, drawing, writes,
         writes | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_READ_BIT, 0},
        {0, VK_SUBPASS_EXTERNAL, drawing, reading, writes, VK_ACCESS_SHADER_READ_BIT, 0}};
    VkRenderPassCreateInfo pass = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                   .attachmentCount = count,
                                   .pAttachments = attachments,
                                   .subpassCount = 1,
                                   .pSubpasses = &subpass,
                                   .dependencyCount = 2,
                                   .pDependencies = dependencies};
    CHECK(vkCreateRenderPass(gpu->handle, &pass, NULL, &made->pass));
    VkFramebufferCreateInfo framebuffer = {.sType = VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO,
                                           .renderPass = made->pass,
                                           .attachmentCount = count,
                                           .pAttachments = views,
                                           .width = plan->size.width,
                                           .height = plan->size.height,
                                           .layers = 1};
    CHECK(vkCreateFramebuffer(gpu->handle, &framebuffer, NULL, &made->framebuffer));
}

static void make_layout(stage *made, const device *gpu) {
    /* Unused bindings are empty: lavapipe 22 crashes on a descriptor that was never written. */
    const stage_plan *plan = &made->plan;
    const VkDescriptorType sampled = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
    const VkShaderStageFlags readers = VK_SHADER_STAGE_FRAGMENT_BIT | VK_SHADER_STAGE_COMPUTE_BIT;
    VkDescriptorSetLayoutBinding bindings[] = {
        {0, sampled, plan->inputs[0] != NULL, readers, NULL},
        {1, sampled, plan->inputs[1] != NULL, readers, NULL},
        {2, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, plan->output != VK_NULL_HANDLE, readers, NULL}};
    VkDescriptorSetLayoutCreateInfo set = {.sType =
                                               VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = 3,
                                           .pBindings = bindings};
    CHECK(vkCreateDescriptorSetLayout(gpu->handle, &set, NULL, &made->set_layout));
    VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, sizeof(constants)};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &made->set_layout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &range};
    CHECK(vkCreatePipelineLayout(gpu->handle, &layout, NULL, &made->layout));
}

static void make_set(stage *made, const device *gpu) {
    VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 2},
                                    {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = 1,
                                       .poolSizeCount = 2,
                                       .pPoolSizes = sizes};
    CHECK(vkCreateDescriptorPool(gpu->handle, &pool, NULL, &made->pool));
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = made->pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &made->set_layout};
    CHECK(vkAllocateDescriptorSets(gpu->handle, &set, &made->set));

    VkDescriptorImageInfo input = {.imageLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
    VkDescriptorBufferInfo output = {made->plan.output, 0, VK_WHOLE_SIZE};
    VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                  .dstSet = made->set,
                                  .descriptorCount = 1,
                                  .descriptorType = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
                                  .pImageInfo = &input,
                                  .pBufferInfo = &output};
    for (; write.dstBinding < 2 && made->plan.inputs[write.dstBinding]; write.dstBinding++) {
        input.sampler = made->plan.inputs[write.dstBinding]->sampler;
        input.imageView = made->plan.inputs[write.dstBinding]->view;
        vkUpdateDescriptorSets(gpu->handle, 1, &write, 0, NULL);
    }
    write.dstBinding = 2;
    write.descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
    if (output.buffer)
        vkUpdateDescriptorSets(gpu->handle, 1, &write, 0, NULL);
}

/* The caller destroys the module, which is null where there is no code. */
static VkPipelineShaderStageCreateInfo load(const device *gpu, shader source,
                                            VkShaderStageFlagBits kind) {
    VkPipelineShaderStageCreateInfo loaded = {
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
        .stage = kind,
        .pName = "main"};
    VkShaderModuleCreateInfo info = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = source.size,
                                     .pCode = source.code};
    if (source.code)
        CHECK(vkCreateShaderModule(gpu->handle, &info, NULL, &loaded.module));
    return loaded;
}

static void make_graphics_pipeline(stage *made, const device *gpu) {
    const stage_plan *plan = &made->plan;
    VkPipelineShaderStageCreateInfo shaders[] = {
        load(gpu, plan->vertex, VK_SHADER_STAGE_VERTEX_BIT),
        load(gpu, plan->fragment, VK_SHADER_STAGE_FRAGMENT_BIT)};
    VkGraphicsPipelineCreateInfo info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .stageCount = plan->fragment.code ? 2 : 1,
                                         .pStages = shaders,
                                         .layout = made->layout,
                                         .renderPass = made->pass};
    info.pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    info.pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
    info.pViewportState = &(VkPipelineViewportStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
        .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, (float)plan->size.width, (float)plan->size.height, 0, 1},
        .scissorCount = 1,
        .pScissors = &(VkRect2D){.extent = plan->size}};
    info.pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
    info.pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    info.pDepthStencilState = &(VkPipelineDepthStencilStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = plan->has_depth,
        .depthWriteEnable = plan->has_depth,
        .depthCompareOp = VK_COMPARE_OP_LESS};
    info.pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
        .attachmentCount = plan->has_colour,
        .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 0xf}};
    CHECK(vkCreateGraphicsPipelines(gpu->handle, VK_NULL_HANDLE, 1, &info, NULL, &made->pipeline));
    vkDestroyShaderModule(gpu->handle, shaders[0].module, NULL);
    vkDestroyShaderModule(gpu->handle, shaders[1].module, NULL);
}

static void make_compute_pipeline(stage *made, const device *gpu) {
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = load(gpu, made->plan.compute, VK_SHADER_STAGE_COMPUTE_BIT),
        .layout = made->layout};
    CHECK(vkCreateComputePipelines(gpu->handle, VK_NULL_HANDLE, 1, &info, NULL, &made->pipeline));
    vkDestroyShaderModule(gpu->handle, info.stage.module, NULL);
}

void stage_create(stage *made, const device *gpu, stage_plan plan) {
    *made = (stage){.plan = plan};
    make_layout(made, gpu);
    make_set(made, gpu);
    if (plan.compute.code) {
        make_compute_pipeline(made, gpu);
        return;
    }
    make_targets(made, gpu);
    make_graphics_pipeline(made, gpu);
}

void stage_destroy(const stage *made, const device *gpu) {
    vkDestroyPipeline(gpu->handle, made->pipeline, NULL);
    vkDestroyPipelineLayout(gpu->handle, made->layout, NULL);
    vkDestroyDescriptorPool(gpu->handle, made->pool, NULL);
    vkDestroyDescriptorSetLayout(gpu->handle, made->set_layout, NULL);
    vkDestroyFramebuffer(gpu->handle, made->framebuffer, NULL);
    vkDestroyRenderPass(gpu->handle, made->pass, NULL);
    destroy_image(gpu, made->colour);
    destroy_image(gpu, made->depth);
}

void stage_bind(const stage *made, VkCommandBuffer commands, constants values) {
    VkPipelineBindPoint point =
        made->pass ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    vkCmdBindPipeline(commands, point, made->pipeline);
    vkCmdBindDescriptorSets(commands, point, made->layout, 0, 1, &made->set, 0, NULL);
    vkCmdPushConstants(commands, made->layout, VK_SHADER_STAGE_ALL, 0, sizeof values, &values);
}

void stage_draw(const stage *made, VkCommandBuffer commands, constants values, uint32_t vertices,
                uint32_t instances) {
    const VkClearValue sky_and_far[] = {{.color.float32 = {0.1F, 0.16F, 0.3F, 1}},
                                        {.depthStencil.depth = 1}};
    VkRenderPassBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   .renderPass = made->pass,
                                   .framebuffer = made->framebuffer,
                                   .renderArea.extent = made->plan.size,
                                   .clearValueCount = made->plan.has_colour ? 2 : 1,
                                   .pClearValues = &sky_and_far[made->plan.has_colour ? 0 : 1]};
    vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
    stage_bind(made, commands, values);
    vkCmdDraw(commands, vertices, instances, 0, 0);
    vkCmdEndRenderPass(commands);
}
