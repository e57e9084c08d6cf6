#version 450
#extension GL_GOOGLE_include_directive : require
#include "common.glsl"

layout(binding = 0) uniform sampler2D shadow_map;

layout(location = 0) in vec3 normal;
layout(location = 1) in vec3 in_sun;
layout(location = 2) in vec4 paint;
layout(location = 0) out vec4 colour;

float sunlit() {
    float texel = 1.0 / textureSize(shadow_map, 0).x;
    float depth = in_sun.z - texel * 2 * (shadow_radius + 1), lit = 0;
    for (int y = -shadow_radius; y <= shadow_radius; y++)
        for (int x = -shadow_radius; x <= shadow_radius; x++)
            lit += step(depth, textureLod(shadow_map, in_sun.xy + vec2(x, y) * texel, 0).r);
    return lit / pow(2 * shadow_radius + 1, 2);
}

void main() {
    float light = 0.12 + max(dot(normal, TO_SUN), 0) * sunlit();
    colour = vec4(paint.rgb * (light + paint.a), 1);
}
