// Runs a kernel on tensors through Arm's emulation layer: `host KERNEL.spv RESULTS`.
//
// Standard input has, in 64-bit words: the number of workgroups, the number of bindings, and how
// many tensors each has. Then for each tensor its format, size in bytes, rank, dimensions and
// contents. RESULTS gets the contents of all of them afterwards.

#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define MOST 16
#define MUST(holds) if (!(holds)) { fprintf(stderr, "failed: %s\n", #holds); exit(1); }
#define CALL(call) MUST((call) == VK_SUCCESS)
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define EXTENSION(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

typedef struct {
    VkTensorViewARM view;
    void *contents;
    size_t bytes;
} Tensor;

static int64_t next(void) {
    int64_t word;
    MUST(fread(&word, sizeof word, 1, stdin) == 1);
    return word;
}

static VkDevice open_device(void) {
    VkInstance instance;
    CALL(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO),
        .pApplicationInfo = &(VkApplicationInfo){TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3},
        .enabledLayerCount = 1, .ppEnabledLayerNames = (const char *[]){"VK_LAYER_ML_Tensor_Emulation"},
    }, NULL, &instance));
    VkPhysicalDevice physical;
    CALL(vkEnumeratePhysicalDevices(instance, &(uint32_t){1}, &physical));
    VkPhysicalDeviceTensorFeaturesARM tensors = {TYPE(PHYSICAL_DEVICE_TENSOR_FEATURES_ARM)};
    VkPhysicalDeviceVulkan13Features v13 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), &tensors};
    VkPhysicalDeviceVulkan12Features v12 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), &v13};
    VkPhysicalDeviceVulkan11Features v11 = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), &v12};
    VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), &v11};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    VkDevice device;
    CALL(vkCreateDevice(physical, &(VkDeviceCreateInfo){TYPE(DEVICE_CREATE_INFO), &features,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){TYPE(DEVICE_QUEUE_CREATE_INFO),
            .queueCount = 1, .pQueuePriorities = &(float){1}},
        .enabledExtensionCount = 1, .ppEnabledExtensionNames = (const char *[]){"VK_ARM_tensors"},
    }, NULL, &device));
    return device;
}

static Tensor read_tensor(VkDevice device) {
    VkFormat format = next();
    Tensor made = {.bytes = next()};
    int64_t rank = next(), dimensions[MOST];
    MUST(rank <= MOST);
    for (int axis = 0; axis < rank; axis++) dimensions[axis] = next();
    VkTensorARM tensor;
    CALL(EXTENSION(vkCreateTensorARM)(device, &(VkTensorCreateInfoARM){TYPE(TENSOR_CREATE_INFO_ARM),
        .pDescription = &(VkTensorDescriptionARM){TYPE(TENSOR_DESCRIPTION_ARM),
            .tiling = VK_TENSOR_TILING_LINEAR_ARM, .format = format, .dimensionCount = rank,
            .pDimensions = dimensions, .usage = VK_TENSOR_USAGE_SHADER_BIT_ARM},
    }, NULL, &tensor));
    VkMemoryRequirements2 needs = {TYPE(MEMORY_REQUIREMENTS_2)};
    EXTENSION(vkGetTensorMemoryRequirementsARM)(device,
        &(VkTensorMemoryRequirementsInfoARM){TYPE(TENSOR_MEMORY_REQUIREMENTS_INFO_ARM), .tensor = tensor}, &needs);
    // lavapipe has one type of memory, which the host can map.
    VkDeviceMemory memory;
    CALL(vkAllocateMemory(device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO),
        .allocationSize = needs.memoryRequirements.size}, NULL, &memory));
    CALL(EXTENSION(vkBindTensorMemoryARM)(device, 1,
        &(VkBindTensorMemoryInfoARM){TYPE(BIND_TENSOR_MEMORY_INFO_ARM), .tensor = tensor, .memory = memory}));
    CALL(EXTENSION(vkCreateTensorViewARM)(device,
        &(VkTensorViewCreateInfoARM){TYPE(TENSOR_VIEW_CREATE_INFO_ARM), .tensor = tensor, .format = format},
        NULL, &made.view));
    CALL(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &made.contents));
    MUST(fread(made.contents, 1, made.bytes, stdin) == made.bytes);
    return made;
}

static VkPipeline compile(VkDevice device, const char *path, VkPipelineLayout layout) {
    static uint32_t code[1 << 16];
    FILE *file = fopen(path, "rb");
    MUST(file);
    size_t bytes = fread(code, 1, sizeof code, file);
    MUST(feof(file));
    VkShaderModule module;
    CALL(vkCreateShaderModule(device,
        &(VkShaderModuleCreateInfo){TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = bytes, .pCode = code}, NULL, &module));
    VkPipeline pipeline;
    CALL(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1,
        &(VkComputePipelineCreateInfo){TYPE(COMPUTE_PIPELINE_CREATE_INFO), .layout = layout,
            .stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module, .pName = "main"}},
        NULL, &pipeline));
    return pipeline;
}

static void dispatch(VkDevice device, VkPipeline pipeline, VkPipelineLayout layout, VkDescriptorSet set, int groups) {
    VkCommandPool pool;
    CALL(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &pool));
    VkCommandBuffer commands;
    CALL(vkAllocateCommandBuffers(device, &(VkCommandBufferAllocateInfo){TYPE(COMMAND_BUFFER_ALLOCATE_INFO),
        .commandPool = pool, .commandBufferCount = 1}, &commands));
    CALL(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, NULL);
    vkCmdDispatch(commands, groups, 1, 1);
    CALL(vkEndCommandBuffer(commands));
    VkQueue queue;
    vkGetDeviceQueue(device, 0, 0, &queue);
    CALL(vkQueueSubmit(queue, 1,
        &(VkSubmitInfo){TYPE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands}, VK_NULL_HANDLE));
    CALL(vkQueueWaitIdle(queue));
}

int main(int argc, char **argv) {
    MUST(argc == 3);
    VkDevice device = open_device();
    uint32_t groups = next(), count = next(), total = 0;
    VkDescriptorSetLayoutBinding bindings[MOST];
    MUST(count <= MOST);
    for (uint32_t at = 0; at < count; at++)
        bindings[at] = (VkDescriptorSetLayoutBinding){at, VK_DESCRIPTOR_TYPE_TENSOR_ARM, next(), VK_SHADER_STAGE_COMPUTE_BIT};

    VkDescriptorSetLayout set_layout;
    CALL(vkCreateDescriptorSetLayout(device, &(VkDescriptorSetLayoutCreateInfo){TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO),
        .bindingCount = count, .pBindings = bindings}, NULL, &set_layout));
    VkPipelineLayout layout;
    CALL(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO),
        .setLayoutCount = 1, .pSetLayouts = &set_layout}, NULL, &layout));
    VkDescriptorPool pool;
    CALL(vkCreateDescriptorPool(device, &(VkDescriptorPoolCreateInfo){TYPE(DESCRIPTOR_POOL_CREATE_INFO), .maxSets = 1,
        .poolSizeCount = 1, .pPoolSizes = &(VkDescriptorPoolSize){VK_DESCRIPTOR_TYPE_TENSOR_ARM, MOST}}, NULL, &pool));
    VkDescriptorSet set;
    CALL(vkAllocateDescriptorSets(device, &(VkDescriptorSetAllocateInfo){TYPE(DESCRIPTOR_SET_ALLOCATE_INFO),
        .descriptorPool = pool, .descriptorSetCount = 1, .pSetLayouts = &set_layout}, &set));

    Tensor tensors[MOST];
    for (uint32_t at = 0; at < count; at++) {
        for (uint32_t element = 0; element < bindings[at].descriptorCount; element++, total++) {
            MUST(total < MOST);
            tensors[total] = read_tensor(device);
            VkWriteDescriptorSetTensorARM views = {TYPE(WRITE_DESCRIPTOR_SET_TENSOR_ARM),
                .tensorViewCount = 1, .pTensorViews = &tensors[total].view};
            vkUpdateDescriptorSets(device, 1, &(VkWriteDescriptorSet){TYPE(WRITE_DESCRIPTOR_SET), &views, .dstSet = set,
                .dstBinding = at, .dstArrayElement = element, .descriptorCount = 1,
                .descriptorType = VK_DESCRIPTOR_TYPE_TENSOR_ARM}, 0, NULL);
        }
    }
    dispatch(device, compile(device, argv[1], layout), layout, set, groups);

    FILE *results = fopen(argv[2], "wb");
    MUST(results);
    for (uint32_t at = 0; at < total; at++)
        MUST(fwrite(tensors[at].contents, 1, tensors[at].bytes, results) == tensors[at].bytes);
    return fclose(results);
}
