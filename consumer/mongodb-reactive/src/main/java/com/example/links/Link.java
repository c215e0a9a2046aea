package com.example.links;

public record Link(String id, String code, String url) {}
