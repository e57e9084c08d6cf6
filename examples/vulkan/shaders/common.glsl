layout(push_constant) uniform Constants {
    float seconds;
    int shadow_radius;
    int from_sun;
    float threshold;
};

const vec3 TO_SUN = normalize(vec3(0.6, 0.7, -0.4));
