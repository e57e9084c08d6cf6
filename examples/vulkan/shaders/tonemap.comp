#version 450

layout(local_size_x = 8, local_size_y = 8) in;

layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform sampler2D bloom;
layout(binding = 2) writeonly buffer Picture {
    uint pixels[];
};

void main() {
    ivec2 size = textureSize(scene, 0), at = ivec2(gl_GlobalInvocationID.xy);
    if (any(greaterThanEqual(at, size)))
        return;
    vec3 light = texelFetch(scene, at, 0).rgb + 0.3 * textureLod(bloom, (at + 0.5) / size, 0).rgb;
    pixels[at.y * size.x + at.x] = packUnorm4x8(vec4(pow(1 - exp(-light), vec3(1 / 2.2)), 1));
}
