layout(binding = 0) uniform sampler2D source;

layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;

// Four bilinear taps, which cover sixteen texels.
vec4 blurred() {
    vec3 reach = vec3(1.0 / textureSize(source, 0), 0);
    return (texture(source, place + reach.xy) + texture(source, place - reach.xy) +
            texture(source, place + reach.xz - reach.zy) +
            texture(source, place - reach.xz + reach.zy)) / 4;
}
